"""A step judge's replies, made from the request."""

import json


def shown(request):
    return json.loads(request.text.splitlines()[3])


def verdicts(request, first_error=None, **changes):
    steps = [
        {"step": n, "reason": "Scripted.", "outcome": "verified", "kind": None}
        | ({"outcome": "rejected", "kind": "invalid deduction"} if n == first_error else {})
        for n in map(int, shown(request)["response"])
    ]
    return json.dumps({"steps": steps, "reference": 1, "stated": [1], "complete": not first_error} | changes)
