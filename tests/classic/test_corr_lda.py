import numpy as np
import pytest
from scipy.stats import norm

from hmmgraph.classic.corr_lda import Topics, fit_topics
from hmmgraph.classic.systems import corr_lda

CENTRES = 6 * np.eye(4)


def planted(count, seed, most_regions=6):
    """Songs made of four topics. Topic k owns tags 2k and 2k + 1."""
    rng = np.random.default_rng(seed)
    songs, labels = [], np.zeros((count, 8), dtype=bool)
    for song in range(count):
        topics = rng.choice(4, rng.integers(1, most_regions + 1), p=rng.dirichlet(np.full(4, 0.4)))
        songs.append(rng.normal(CENTRES[topics]))
        labels[song, 2 * rng.choice(topics, 2) + rng.integers(2, size=2)] = True
    return songs, labels


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("regions", "facets"), [(6, None), (1, None), (6, np.arange(8) % 3)])
def test_the_bound_never_falls(regions, facets, seed):
    songs, labels = planted(60, seed, regions)
    labels[:5] = False
    _, bounds = fit_topics(songs, labels, 3 + 3 * seed, facets=facets, iterations=40)
    assert np.diff(bounds).min() > -1e-8
    assert bounds[-1] > bounds[0]


@pytest.mark.parametrize(("regions", "facets"), [(6, None), (1, None), (6, np.arange(8) % 2)])
def test_planted_topics_are_recovered(regions, facets):
    topics, _ = fit_topics(*planted(600, 0, regions), 4, facets=facets)
    order = topics.means.argmax(axis=0)
    assert topics.means[order] == pytest.approx(CENTRES, abs=0.3)
    assert topics.variances == pytest.approx(1, abs=0.35)
    assert topics.tags[order] == pytest.approx(np.repeat(np.eye(4), 2, axis=1) / 2, abs=0.13)
    assert topics.tags.sum(axis=1) == pytest.approx(1)


def test_with_one_topic_the_bound_is_the_log_likelihood_and_prior():
    songs, labels = planted(30, 0)
    topics, bounds = fit_topics(songs, labels, 1)
    regions, counts = np.vstack(songs), labels.sum(axis=0)
    shares = counts / counts.sum()
    expected = norm.logpdf(regions, regions.mean(axis=0), regions.std(axis=0)).sum()
    assert topics.tags[0] == pytest.approx(shares)
    assert bounds[-1] == pytest.approx(expected + (counts + 20 * shares) @ np.log(shares))


def test_a_song_is_annotated_in_proportion_to_its_regions():
    topics = Topics(CENTRES, np.ones((4, 4)), np.eye(4))
    assert topics.annotate([CENTRES[[0, 0, 0, 2]]])[0] == pytest.approx([0.75, 0, 0.25, 0], abs=1e-6)


def test_the_tree_does_not_hold_it_against_a_facet_that_few_songs_were_tagged_in():
    rng, kinds = np.random.default_rng(0), np.arange(200) % 2
    train, test = {"x": list(rng.normal(CENTRES[kinds])[:, None].repeat(3, axis=1))}, {"x": [CENTRES[:1]]}
    labels, known = np.tile(np.eye(2, dtype=bool)[kinds], 2), np.ones((200, 4), dtype=bool)
    known[40:, 2:] = False
    tags = ["genre:a", "genre:b", "mood:a", "mood:b"]
    flat, tree = (corr_lda("x", topics=2, tree=tree).predict(train, labels, known, tags, test)[0] for tree in (0, 1))
    assert flat[2] < 0.3 and tree[2] > 0.7
