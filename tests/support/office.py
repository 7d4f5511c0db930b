"""What the workbench's tests put into their vaults, and look for on its pages."""

from tests.support.made_files import lines, pdf

HOSTILE = "<img src=x onerror=alert(1)>"
ESCROW_PAGE = "/ask?schema=legal.Matter&filter=escrowPct%3E%3D10"
CONTRACT = pdf(
    lines("Supply Agreement\n\nThe first delivery is due on June 1, 2025."),
    lines("This Agreement shall be governed by the laws of the State of Ohio.\n\nThe goods were last counted on")
    + lines("April 9, 2025 and the parties put their names to this on April 9, 2025 at noon.", top=142),
)


TOKEN = "sesame"
MATTERS_PAGE = "/ask?schema=legal.Matter"
