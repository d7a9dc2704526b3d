import inspect
import pickle
from html.parser import HTMLParser

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.utils.class_weight import compute_class_weight

import stream_priors as sp

RANDOM = np.random.default_rng(0)
Y = RANDOM.choice(["spam", "Ham", "égg", "c10", "c9"], 600, p=[0.5, 0.3, 0.1, 0.05, 0.05])
X = RANDOM.poisson(3, (600, 4)) + (Y == "spam")[:, None]


@pytest.fixture(params=[None, RANDOM.random(600)], ids=["plain", "weighted"])
def weights(request):
    return request.param


@pytest.fixture
def result(weights):
    return sp.Counts().update(Y, weights).estimate()


@pytest.mark.parametrize(("model", "option"), [(GaussianNB, "priors"), (MultinomialNB, "class_prior")])
def test_naive_bayes_takes_the_priors(result, weights, model, option):
    own, ours = model().fit(X, Y, weights), model(**{option: result.priors}).fit(X, Y, weights)
    assert result.classes == list(own.classes_)
    np.testing.assert_allclose(ours.predict_proba(X), own.predict_proba(X), rtol=1e-10)


def test_log_priors_are_those_of_a_fitted_model(result, weights):
    np.testing.assert_allclose(result.log_priors, MultinomialNB().fit(X, Y, weights).class_log_prior_)


def test_class_weight_is_balanced(result, weights):
    balanced = compute_class_weight("balanced", classes=np.unique(Y), y=Y, sample_weight=weights)
    np.testing.assert_allclose(list(result.class_weight.values()), balanced)
    own, ours = (LogisticRegression(class_weight=w).fit(X, Y, weights) for w in ("balanced", result.class_weight))
    np.testing.assert_allclose(ours.coef_, own.coef_, atol=1e-5)


def test_the_other_kind_of_weight_is_refused(result):
    with pytest.raises(sp.UsageError, match="has class_weight, not pos_weight"):
        _ = result.pos_weight


@pytest.mark.parametrize("labels", [["é", "", "b"], [2**63, 1], [True, False], [0.5, 2.0], [-1, 3]], ids=str)
@pytest.mark.filterwarnings("ignore::stream_priors.StreamPriorsWarning")
def test_every_form_holds_the_same_rows(labels, tmp_path):
    result = sp.Counts().update(labels).estimate()
    result.save(tmp_path / "p.json")
    rows = result.to_dict()["classes"]
    assert result.to_arrow().to_pylist() == result.to_polars().to_dicts() == rows
    assert sp.load(tmp_path / "p.json").to_dict() == pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()
    grouped = sp.estimate({"y": labels, "g": [None, *labels[1:]]}, "y", by="g")
    grouped.to_arrow().validate(full=True)
    assert grouped.to_arrow().select(["g", "label"]).to_pylist()[-1] == {"g": None, "label": labels[0]}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.styles, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.styles += [value for name, value in attributes if name == "style"]

    def handle_data(self, data):
        self.text += data


def test_the_notebook_view_has_bars_and_keeps_html_as_text():
    name, key, group, label = "<i>y</i>", "<u>", "</table><img src=x>", '<script>alert("&amp;")</script>'
    result = sp.estimate({name: [label, label, "b"], key: [group] * 3}, name, by=key)
    page = Page(result._repr_html_())
    assert page.tags == {"div", "table", "thead", "tbody", "tr", "th", "td", "p"}
    assert all(text in page.text for text in (name, key, group, label))
    assert [style.rpartition(":")[2] for style in page.styles if "background" in style] == ["100.0%", "50.0%"]
    assert Page(sp.compare(result, result)._repr_html_()).tags <= page.tags


def test_signatures_can_be_read_by_schedulers_and_editors():
    classes = sp.Result, sp.Counts, sp.Comparison, sp.Check, sp.Correction
    methods = [method for kind in classes for _, method in inspect.getmembers(kind, inspect.isfunction)]
    for function in sp.estimate, sp.load, sp.merge, sp.compare, sp.check, sp.correct, sp.register, *methods:
        assert inspect.signature(function).parameters
