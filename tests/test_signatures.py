"""`help()` and an editor show every keyword of the library, in a few lines."""

import inspect

import pytest

import svdimg

MAX_SIGNATURE_LENGTH = 700  # seven lines


def public_functions():
    """Yield each exported function, and each public method of an exported class, with its name."""
    for name in svdimg.__all__:
        exported = getattr(svdimg, name)
        if not inspect.isclass(exported):
            yield name, exported
            continue
        for method_name, method in inspect.getmembers(exported, inspect.isfunction):
            if not method_name.startswith("_"):
                yield f"{name}.{method_name}", method


FUNCTIONS = dict(public_functions())


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_signature_spells_out_its_keywords_and_is_short(name):
    signature = inspect.signature(FUNCTIONS[name])
    kinds = [parameter.kind for parameter in signature.parameters.values()]
    assert inspect.Parameter.VAR_KEYWORD not in kinds
    assert len(str(signature)) <= MAX_SIGNATURE_LENGTH
