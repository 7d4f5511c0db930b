"""Killing ontovault at random moments of its work, and checking what is left.

`rounds` has the loop, `scenario` what it asks of each kind of work, and `checks` what several of them share.
`firm`, `orders` and `proposals` each have a vault, and the scenarios that use it.
"""
