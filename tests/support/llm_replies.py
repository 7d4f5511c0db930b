"""What a chat endpoint replies, for the `endpoint` fixture."""

import json


def completion(content, finish="stop", **message):
    """The status and body of a reply. Content that is not text is sent as JSON."""
    text = content if isinstance(content, str | None) else json.dumps(content)
    return 200, {"choices": [{"finish_reason": finish, "message": {"role": "assistant", "content": text, **message}}]}
