"""--recreate, for a field that cannot be changed."""

from attempts import CLAIMS, repair
from harness.basics import wait_until
from harness.charts import app, claim, deployment, pack, stateful_set, thing
from ways import APP_2, NOW, commands_in, refused

PODS = "/api/v1/namespaces/apps/pods"


def database(number, size, *more):
    made = stateful_set("db", 2, whenDeleted="Delete")
    made["spec"]["template"]["spec"]["containers"][0]["image"] = "example.test/db"
    made["spec"]["volumeClaimTemplates"][0]["spec"]["resources"]["requests"]["storage"] = size
    return pack("app", f"{number}.0.0", [made, *more])


def web(label):
    made = deployment("web", selector={"matchLabels": {"tier": label}})
    made["spec"]["template"]["metadata"]["labels"] = {"tier": label}
    return made


def uids(stage, path):
    return {each["metadata"]["uid"] for each in stage.api.items(path)
            if "db-" in each["metadata"]["name"] and "deletionTimestamp" not in each["metadata"]}


def test_the_printed_command_keeps_a_stateful_sets_pods_and_claims(both):
    both.install(database(1, "1Gi", web("old")))
    wait_until(lambda: len(uids(both, PODS)) == 2, "the pods")
    before = uids(both, PODS), uids(both, CLAIMS)
    both.repository.publish(database(2, "2Gi", web("new")))

    [command] = commands_in(refused(both, *APP_2)["field-immutable"])
    assert "--recreate deployment/web --recreate statefulset/db" in command
    assert "object-recreated" in both.user.call("sh", "-ec", command + " --yes").out
    assert both.deployed()[0] == "2.0.0" and (uids(both, PODS), uids(both, CLAIMS)) == before

    workloads = both.api.items("/apis/apps/v1/namespaces/apps/statefulsets")
    both.user.call("sh", "-ec", command + " --yes --reapply")
    assert both.api.items("/apis/apps/v1/namespaces/apps/statefulsets")[0]["metadata"]["uid"] == \
        workloads[0]["metadata"]["uid"]


def test_it_never_deletes_data(both):
    changed = claim("data")
    changed["spec"]["accessModes"] = ["ReadWriteMany"]
    both.install(app(1, claim("data")))
    both.repository.publish(app(2, changed))
    assert not commands_in(refused(both, *APP_2, "--recreate", "persistentvolumeclaim/data")["field-immutable"])


def test_an_object_that_could_not_be_made_again_is_not_deleted(both):
    service = thing("v1", "Service", "web", spec={"ports": [{"port": 80}]})
    both.install(app(1, service))
    both.repository.publish(app(2, service | {"spec": {"clusterIP": "None", "ports": [{"port": 99999}]}}))
    assert "write-rejected" in refused(both, *APP_2, "--recreate", "service/web")
    assert both.api.find("/api/v1/namespaces/apps/services/web")


def test_a_repair_can_finish_an_upgrade_that_such_a_field_has_stopped(both):
    both.install(app(1, web("old")))
    both.helm("upgrade", "app", both.file_of(app(2, web("new"))), code=1)
    assert "field-immutable" in refused(both, "app", "--strategy", "finish", *NOW, command="repair")
    repair(both, "--strategy", "finish", "--recreate", "Deployment/web")
    assert both.deployed()[0] == "2.0.0"
    both.install(app(3, web("new")))
