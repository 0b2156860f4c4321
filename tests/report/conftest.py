import pytest

from sparring.analysis.report import gallery


@pytest.fixture
def undrawn(monkeypatch):
    """Figures take most of a report's time, and `test_report_files` looks at them."""
    monkeypatch.setattr(gallery, "of_game", lambda *_: [])
    monkeypatch.setattr(gallery, "of_all_games", lambda *_: [])
