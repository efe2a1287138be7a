from benchmarks.paper import compare_all, experiment, read_census


def test_the_papers_accuracy_is_reached(data):
    features, truth = compare_all(*read_census(data / "census_winkler" / "censusText.txt"))
    assert (len(truth), truth.sum()) == (84_036, 243)
    medians = experiment(features, truth, draws=50).dropna()
    assert medians["test pairs"].tolist() == [83_868] * 3
    assert (medians["accuracy %"] >= medians["paper %"]).all()
