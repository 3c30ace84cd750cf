from crystal_bench.scoring import pace


def test_a_long_job_says_once_how_long_it_will_take_and_quick_chunks_grow(monkeypatch, capsys):
    now = [0]
    monkeypatch.setattr(pace.time, "monotonic", lambda: now[0])
    with pace.Pace(140, pace.FEW_STEPS, has_listener=False) as job:
        for seconds in (500, 50, 50, 1):
            now[0] += seconds
            job.advance(10)
    assert capsys.readouterr().err == "Scoring the remaining 120 samples will take about 10 min.\n"
    assert job.steps == 2 * pace.FEW_STEPS
