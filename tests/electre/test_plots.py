import io
from dataclasses import replace

import numpy as np
from matplotlib.text import Text

from electre import Model
from electre.plots import errors_by_level, plot_errors, plot_profiles

MODEL = Model([[0.3, 0.2], [0.6, 0.7]], [1, 2], p=0.2, v=[0.5, None], names=[r"$\oops$", "b"])
X = np.random.default_rng(0).random((200, 2))
Y = np.arange(200) % 3


def drawn_text(figure):
    figure.savefig(io.BytesIO())
    return {text.get_text() for text in figure.findobj(Text)}


def test_names_are_drawn_as_they_are():
    figure = plot_profiles(MODEL, [0.45, np.nan], label=r"_$\a$", profile_names=["low", "$^$"])
    assert {r"$\oops$  (33%)", r"_$\a$", "$^$", "0.45", "missing"} <= drawn_text(figure)
    assert figure.canvas.manager is None


def test_errors_are_those_of_the_pessimistic_rule():
    levels = [0.2, 1 / 3, 2 / 3, 1]
    for level, high, low in zip(levels, *errors_by_level(MODEL, X, Y, levels), strict=True):
        classes = replace(MODEL, cutting_level=level).assign(X)
        assert (high, low) == (np.sum(classes > Y), np.sum(classes < Y))
    assert "λ = 0.75" in drawn_text(plot_errors(MODEL, X, Y))
