import pytest

from urbanloom.air.ground import usual_sign


@pytest.mark.parametrize(
    ("sign", "names"),
    [
        (-1, "tree street_trees Forest urban_green URBGREEN_500 parks water natural"),
        (1, "streets street_length parking car_park carpark HDRES_100 LDRES_300 residential port built_up ground"),
        (0, "sport pressure playground greenhouse elevation"),
    ],
)
def test_a_name_gives_its_sign_and_not_that_of_a_word_inside_it(sign, names):
    assert {name: usual_sign(name) for name in names.split()} == dict.fromkeys(names.split(), sign)
