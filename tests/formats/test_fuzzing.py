from tests.formats.fuzzing import fuzz


def test_damaged_files_are_read_or_refused_in_our_own_words(tmp_path):
    results = fuzz(1000, tmp_path)
    assert min(results["read"], results["refused"]) > 200
