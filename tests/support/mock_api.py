"""An OpenAI-compatible endpoint on loopback, whose replies and faults a test scripts."""

import json
from contextlib import contextmanager
from types import SimpleNamespace

from support.servers import Handler, serving


def completion(content, finish_reason="stop", **fields):
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": content, **fields},
        "finish_reason": finish_reason,
    }
    return {
        "object": "chat.completion",
        "model": "m",
        "choices": [choice],
        "usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15},
    }


@contextmanager
def mock_api(respond, keep_requests=True):
    """`respond(request)` returns a reply's text, (status, body[, headers]), or a function of the handler."""
    requests = []

    class Api(Handler):
        def do_POST(self):
            body = json.loads(self.body())
            content = body["messages"][-1]["content"]
            text = content if isinstance(content, str) else content[-1]["text"]
            request = SimpleNamespace(body=body, text=text, key=self.headers["Authorization"].removeprefix("Bearer "))
            if keep_requests:
                requests.append(request)
            outcome = respond(request)
            if callable(outcome):
                outcome(self)
                return
            status, reply, *headers = (200, completion(outcome)) if isinstance(outcome, str) else outcome
            self.reply(status, reply, **(headers[0] if headers else {}))

    with serving(Api) as address:
        yield SimpleNamespace(url=f"{address}/v1", requests=requests)
