"""All five studies, from end to end."""

import re

import pandas as pd

from gtrl_experiments.cli import main


def test_a_quick_reproduction_gives_every_claim_a_verdict(tmp_path):
    assert main(["reproduce", "--quick", "--out", str(tmp_path)]) == 0
    report = (tmp_path / "report.md").read_text("utf-8")
    assert "our closest reading" in report
    for section in report.split("\n## ")[1:]:
        assert len(re.findall(r"\*\*(holds|does not hold)", section)) >= 7
    assert report.count("\n## ") == 5
    assert not re.search(r"\bnan\b", report)
    assert all((tmp_path / figure).exists() for figure in re.findall(r"\((figures/.*?)\)", report))
    assert all(len(pd.read_csv(table)) for table in tmp_path.glob("tables/*/*.csv"))
