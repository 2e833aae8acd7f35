"""One line through plain Helm and through `upgrade`, each in a namespace of its own."""

from .basics import PROGRAM, tool
from .charts import Chart
from .stage import Stage, decode
from .user import Run, finish

PLAIN, OURS = "harvester-system", "apps"


def for_each_twin(plain: object, ours: object) -> str:
    """A template for what two releases cannot share, such as a node port."""
    return f'{{{{ if eq .Release.Namespace "{PLAIN}" }}}}{plain}{{{{ else }}}}{ours}{{{{ end }}}}'


def history_in(stage: Stage, namespace: str) -> str:
    records = map(decode, stage.api.items(f"/api/v1/namespaces/{namespace}/secrets?labelSelector=owner=helm"))
    return " ".join(sorted(f"{each['version']}:{each['info']['status']}" for each in records))


def install_twins(stage: Stage, chart: Chart, *flags: object, code: int = 0) -> None:
    """Both with plain Helm, as the administrator."""
    line = [tool(stage.helm_name), "upgrade", "--install", "app", stage.file_of(chart), *flags]
    for process in [stage.user.spawn([*line, "-n", namespace]) for namespace in (PLAIN, OURS)]:
        finish(process, code)


def twins(stage: Stage, chart: Chart, *flags: object, codes: tuple[int, int] = (0, 0),
          only_ours: tuple[object, ...] = ()) -> Run:
    """Returns our run. Where both succeed, they must have left the same."""
    line = ["upgrade", "--install", "app", stage.file_of(chart), *flags]
    plain = stage.user.spawn([tool(stage.helm_name), *line, "-n", PLAIN])
    ours = finish(stage.user.spawn([PROGRAM, *line, *only_ours, "-n", OURS]), codes[1])
    finish(plain, codes[0])
    if codes == (0, 0):
        assert history_in(stage, OURS) == history_in(stage, PLAIN)
        assert stage.config_maps(OURS) == stage.config_maps(PLAIN)
    return ours
