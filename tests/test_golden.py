from golden.record import RECORD, current_scores, read


def test_no_score_moves_while_the_rules_version_stays():
    assert RECORD.exists(), "Record this version's scores with `python tests/golden/record.py`."
    moved = [
        f"{then['name']}: {field} was {then[field]!r}, now {now[field]!r}"
        for then, now in zip(read(RECORD), current_scores(), strict=True)
        for field in then
        if then[field] != now[field]
    ]
    assert not moved, "\n".join(["If these are corrections, raise RULES_VERSION and record again.", *moved])
