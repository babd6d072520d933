from jaxdoctor.frontends.panel_state import missing_panel_notice


def test_only_a_jupyter_session_with_no_panel_gets_the_notice(monkeypatch, tmp_path):
    monkeypatch.setattr("jupyter_core.paths.jupyter_path", lambda *parts: [tmp_path.joinpath(*parts)])
    monkeypatch.delenv("JPY_SESSION_NAME", raising=False)
    assert missing_panel_notice() is None

    monkeypatch.setenv("JPY_SESSION_NAME", "notebook.ipynb")
    assert "without its JupyterLab panel" in missing_panel_notice()

    (tmp_path / "labextensions/jaxdoctor").mkdir(parents=True)
    (tmp_path / "labextensions/jaxdoctor/package.json").write_text("{}")
    assert missing_panel_notice() is None
