import generate_docs


def test_the_reference_is_up_to_date():
    assert generate_docs.REFERENCE.read_text(encoding="utf-8") == generate_docs.reference(), "run `make docs`"
