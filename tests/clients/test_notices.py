from notices import notices


def test_notices_cover_the_host_and_the_components_but_not_the_tests():
    text = notices()
    for part in ("PATENTS", "\nwasmtime ", "\nc2pa ", "\nheifer-hevc-dec ", "Permission is hereby granted"):
        assert part in text
    assert "\nrcgen " not in text
