"""The manual's recipes print what it says, and real tools see in a container what they see outside."""

import pytest
from manual import BUILDS, PAGE, RUNS
from support import call, rdmasim

TOOLS = """
ibstat
ibstatus
rdma link
rdma statistic show
perfquery -C mlx5_0 -P 1
ls /dev/infiniband /sys/class/infiniband
cd /sys/class/infiniband/mlx5_0/ports/1 && pwd -P && grep -r . counters | sort
"""


def test_every_docker_command_of_the_manual_is_in_a_recipe():
    typed = "\n".join(recipe.typed for recipe in BUILDS + RUNS)
    for command in "docker build", "docker run":
        assert typed.count(command) == PAGE.count(command) > 0


@pytest.mark.parametrize("recipe", RUNS, ids=range(len(RUNS)))
def test_a_recipe_prints_what_is_shown(recipe, engine, tmp_path):
    recipe.check(engine, tmp_path)


def test_tools_print_what_they_print_outside(container):
    command = ["run", "--clock", "manual", "--", "sh", "-ec", TOOLS]
    inside = call(*container, "my-tests", "rdmasim", *command)
    assert inside.stdout == rdmasim(*command).stdout
    assert "rdmasim" not in inside.stderr


@pytest.mark.parametrize("options, sees", [([], False), (["--cap-add", "SYS_PTRACE"], True)])
def test_a_daemon_that_gives_up_root_needs_cap_sys_ptrace(engine, options, sees):
    daemon = "perl", "-e", '$< = $> = 1000; print -d "/sys/class/infiniband/mlx5_0" ? "seen" : "lost"'
    done = call(engine, "run", "--rm", *options, "my-tests", "rdmasim", "run", "--", *daemon)
    assert done.stdout == ("seen" if sees else "lost")
    assert ("--cap-add SYS_PTRACE" in done.stderr) != sees


def test_the_sweep_finds_what_it_finds_outside(container):
    command = ["sweep", "--only", "file mlx5_0/1 rate error EINVAL", "--", "ibstat"]
    inside = call(*container, "my-tests", "rdmasim", *command, status=1)
    assert "lost-devices" in inside.stdout
    assert inside.stdout.splitlines()[-1] == rdmasim(*command, status=1).stdout.splitlines()[-1]
