import pytest


@pytest.fixture
def without_figures(monkeypatch):
    """An analysis draws no figure, which saves most of a small one's time."""
    monkeypatch.setattr("tauforest.report.document.save_plots", lambda plots, folder: {})
