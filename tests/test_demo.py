from typer.testing import CliRunner

from linkage.cli import app


def command(words):
    return CliRunner().invoke(app, words.split(), catch_exceptions=False).output


def test_the_other_commands_work_on_the_demo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    suggestion = command("demo").rpartition("Next, try: linkage ")[2]
    assert "Credibility" in command(suggestion)
    command("sample demo --size 100")
    assert "100 pairs" in command("review demo --export queue.csv")
    assert "identical" in command("reproduce demo")


def test_the_list_of_commands_cuts_no_summary():
    assert "..." not in command("--help").partition("Commands:")[2]
