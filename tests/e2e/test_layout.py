"""What stays in sight on a terminal of 80 by 24."""

from harness import charts, harvester
from harness.basics import PROGRAM
from harness.charts import FLEET
from ways import NOW


def rows_of(run):
    lines = run.out.replace(str(PROGRAM), "helm-reconcile").splitlines()
    return [line[at:at + 80] for line in lines for at in range(0, len(line) or 1, 80)]


def test_a_pending_release_fits_and_ends_with_the_next_command(stage, upgrade_server):
    stage.install_candidates()
    harvester.run_rancher(stage)
    harvester.start_upgrade(stage, upgrade_server, harvester.release_file())
    stage.abandon(charts.fleet(FLEET))

    for flags, last in ((), "helm-reconcile status"), (NOW, "helm-reconcile apply --stale-after 0s"):
        rows = rows_of(stage.run("status", *flags))
        assert len(rows) <= 24 and rows[-1] == f"Next: {last}", "\n".join(rows)
        assert [row for row in rows if row.startswith(("Note:", "Warning:", "Blocker:"))][-1].endswith("[helm-pending]")
    assert "[rancher-skip-prerelease]" in stage.run("status", "-v").out

    plan = stage.run("plan", code=4)
    assert plan.out.splitlines()[-1].startswith("Blocked by helm-pending.")
    assert "Blocker:" in plan.err and "Blocker:" not in plan.out
