from crystal_bench.running.models.keys import secrets_in


def test_a_key_inside_a_list_is_a_secret_too():
    assert list(secrets_in({"sources": [{"authentication": {"api_key": "sk-1"}}]})) == ["sk-1"]
