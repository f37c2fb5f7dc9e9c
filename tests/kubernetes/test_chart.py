"""What Helm makes of the chart's values, with no cluster."""

import base64

import pytest
import yaml
from support import ROOT, call, need, rdmasim

CHART = ROOT / "packaging/helm/rdmasim"


def render(*flags):
    """The chart's objects by their kind."""
    need("helm")
    return {found["kind"]: found for found in yaml.safe_load_all(call("helm", "template", "sim", CHART, *flags).stdout)}


def pod_of(objects):
    return objects["DaemonSet"]["spec"]["template"]["spec"]


def test_the_chart_has_the_programs_version():
    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
    assert rdmasim("--version").stdout.split()[1] == chart["version"] == chart["appVersion"]


def test_the_host_is_built_in_or_a_file_that_arrives_byte_for_byte(tmp_path):
    assert "--host=gpu-ib-8" in pod_of(render("--set=host=gpu-ib-8"))["containers"][0]["command"]
    content = "\ufeff  # größe {{ .Values }} $(HOME)\r\n---\r\ndevices: [{model: efa}]".encode()
    (tmp_path / "node.yaml").write_bytes(content)
    objects = render(f"--set-file=hostFile={tmp_path}/node.yaml")
    assert base64.b64decode(objects["ConfigMap"]["binaryData"]["host.yaml"]) == content


def test_the_values_reach_the_installer_as_text(tmp_path):
    odd = "a: \"b\" #c\n- $(HOME) 'd'"
    values = {"containerd": {"restartCommand": ["sh", odd], "program": odd}, "directory": "/var/lib/sim",
              "defaultRuntime": {"enabled": True, "exceptNamespaces": ["007", "no"]}}
    (tmp_path / "values.yaml").write_text(yaml.dump(values))
    command = pod_of(render("-f", tmp_path / "values.yaml"))["containers"][1]["command"]
    escaped = odd.replace("$", "$$")
    assert command[4:] == ["--directory=/var/lib/sim", "--config=/etc/containerd/config.toml", f"--containerd={escaped}",
                           "--restart=sh", f"--restart={escaped}", "--default", "--except=007", "--except=no"]


def test_a_tag_may_be_a_number(tmp_path):
    (tmp_path / "values.yaml").write_text("enabled: true\nimage: {tag: 20261231}")
    for flags in ["--set=image.tag=20261231"], ["-f", tmp_path / "values.yaml"]:
        assert pod_of(render(*flags))["containers"][0]["image"].endswith(":20261231")


def test_pods_of_the_class_go_where_a_host_is():
    objects = render("--set-string=nodeSelector.gpu=true", "--set=tolerations[0].operator=Exists")
    assert objects["RuntimeClass"]["scheduling"]["nodeSelector"] == pod_of(objects)["nodeSelector"] == {"gpu": "true"}
    assert pod_of(objects)["tolerations"] == [{"operator": "Exists"}]


@pytest.mark.parametrize("value", ["hostfile=x", "hostFile=node.yaml", "host=node.yaml", "defaultRuntime=true", "directory=/opt/a b",
                                   "containerd.restartCommand=reboot", "containerd.config=config.toml"])
def test_a_mistaken_value_is_named(value):
    need("helm")
    complaint = call("helm", "template", CHART, "--set", value, status=1).stderr
    assert value.partition("=")[0].replace(".", "/") in complaint
