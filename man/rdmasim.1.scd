rdmasim(1)

# NAME

rdmasim - simulated RDMA adapters for unmodified programs

# SYNOPSIS

*rdmasim run* [_HOST OPTIONS_ | *--socket* _PATH_] [*--unprivileged*] [*--compat*] [*--no-verbs*] [*--transport* _NAME_ | *--plain* _DIR_] [*--strict*] *--* _COMMAND_...

*rdmasim sweep* [_HOST OPTIONS_] [_OPTIONS_] *--* _COMMAND_... | *--list*

*rdmasim serve* [_HOST OPTIONS_] *--socket* _PATH_ [*--mount* _DIR_ | *--plain* _DIR_]

*rdmasim ctl* [*--socket* _PATH_] _ACTION_... | *-*

*rdmasim export* [*--host* _HOST_] [*--node* _NAME_] _DIR_

*rdmasim capture* [*--from* _SOURCE_] [*--skip* _DEV_]... [*--anonymize*] [*--timeout* _DURATION_]

*rdmasim check* [*--scenario* _FILE_] _FILE_

*rdmasim hosts* [_NAME_]

*rdmasim models* [_NAME_]

*rdmasim keys* [*--names* | *--schema* | *--manual*] [_SECTION_ [_KEY_]]

*rdmasim cri* [_OPTIONS_] *install*|*uninstall*|*keep*|*check*

*rdmasim oci* _SETTINGS_ [_RUNC ARGUMENT_]...

# DESCRIPTION

rdmasim is the Linux RDMA core, in user space. A program
started under it finds RDMA adapters in _/sys_, on NETLINK_RDMA and in
_/dev/infiniband_, and they answer as the kernel's do. Use it to test exporters,
health checks and communication libraries without the hardware, and against faults that
hardware does not produce on demand.

Programs that use libibverbs and librdmacm work through their stock providers. On
mlx5 and rxe they move data between the ports of one host, at a rate that measures
the machine and not the adapter.

*-h*, *--help*
	Show the commands or, after a command, its options and examples.

*-V*, *--version*
	Show the version.

# HOST OPTIONS

*--host* _HOST_
	A host file, if _HOST_ holds a "/" or a ".", and otherwise a built-in host.
	The default is *demo*. See *rdmasim-host*(5).

*--node* _NAME_
	Give the host the GUIDs, LIDs and MAC addresses of the node _NAME_, so that
	one host file can serve a whole cluster. It replaces the file's key *node*.

*--clock* *real*|*manual*
	On a manual clock, traffic, cached counters and the scenario move only on
	*rdmasim ctl advance*, so the same inputs give the same bytes. The default
	is *real*.

*--scenario* _FILE_
	Carry out lines of _TIME ACTION_..., such as "2.5s link mlx5_3/1 down". The
	whole file is checked before anything starts. See *rdmasim-actions*(7).

*--do* _ACTION_
	Carry out the action before the command starts, as in
	"--do 'link mlx5_0/1 down'". Its words are quoted as in a scenario.
	The option may be given up to 1,024 times; the actions are taken in order,
	after the scenario's steps for 0s, and later steps may rely on them. If one is
	refused, nothing starts. The reports *get*, *status* and *accesses* print on
	standard output, and other actions print nothing. The first read of
	_hw_counters/_ shows the actions.

	With *run --socket*, each action is as if given to *ctl*: it outlasts the command
	or a later refusal, and _hw_counters/_ shows it once its _lifespan_ has passed.

# COMMANDS

## run

Run _COMMAND_ against a simulated host. The command keeps its user, directory,
environment, terminal and signals. It sees the simulated adapters instead of any
real ones, and nothing changes for other processes. The host lives until the
last process under it ends. One *run* cannot be nested in another.

*run* passes on the signals that it is sent. When the command stops, *run* stops
too, and it continues when the command does. If the command stopped by itself
and another process uses the host, *run* wakes to serve it and then stops again.

*run* holds none of its caller's pipes and sockets open, so a pipe closes when the
command closes it. The exception is standard error, which *run* needs for its
warnings. It lets go of a pipe there a quarter of a second after its start, and
opens the pipe again for each warning. It keeps anything else, a pipe that
another user has made, and with *--strict* any pipe there, until the command ends.

*--socket* _PATH_
	Join the host that *serve* keeps at _PATH_, instead of making one. Warnings
	about the command go to this *run*'s standard error.

*--unprivileged*
	Give the command EPERM and EACCES where the kernel gives them to an ordinary
	user. Without this it counts as the host's administrator, whatever its uid.

*--compat*
	Show what a container in another network namespace sees: adapters with no
	netdevs, and with neither _counters/_ nor _hw_counters/_.

*--no-verbs*
	Trap no system call for libibverbs and librdmacm. _uverbsN_ and _rdma_cm_
	are still listed, but opening them gives EACCES. Without this option, *fuse*
	traps every open whose flags are exactly O_RDWR|O_CLOEXEC, whatever its path.
	A signal whose handler lacks SA_RESTART can fail such an open with EINTR.
	*--plain* implies this option.

*--transport* *auto*|*fuse*|*trap*
	How the files reach the command. *fuse* mounts them, and costs other work
	next to nothing. *trap* needs no mount, namespace or capability, so it works
	in a stock container. It looks at every path that the command uses, which
	slows other work, and it traces the command. *auto* takes *fuse* where the
	machine allows it, and otherwise *trap*. The default is $RDMASIM_TRANSPORT,
	or else *auto*. *rdmasim ctl status* shows which is in use.

*--plain* _DIR_
	In place of a transport, keep the tree up to date as plain files in _DIR_/sys, for
	tools with an option such as --path.sysfs. Netlink works as usual. A plain
	file cannot fail or wait, so such actions are refused, and a file that the host
	file makes fail is left out with a warning. A _DIR_ that holds an export is
	refused. With *--socket*, the host is shared, so such actions are accepted
	with a warning, and so is a join while such a fault is in place.

*--strict*
	If the command exits with 0 but some fault was never hit, name the first 20
	such faults and exit with 125. That catches a test that passes only because
	the tool never met its fault. Any other end of the command, a death by SIGTERM
	included, is passed on unchecked. *rdmasim-actions*(7) says what a hit is.

	Each of these needs one hit, on any of its targets, before the command ends:

	- a *fail*, *delay*, *file* or *unplug* ... *after=*, whether it came from *--do*,
	  *ctl* or the scenario, and even if it has since been lifted, replaced or *reset*;
	- a step of the scenario that would set such a fault, but whose time has not come;
	- a rule in the host file's *files*. A model's own rules do not count. A
	  captured host can have many rules, since they describe its unusual files.

	With *--socket*, only hits during this *run* count, from any process. A fault
	that was lifted or had used up its *times=* before the *run* needs none, and
	nor does a step that is still to come. If the host has gone by the end, the
	status is 125.

	With *--plain*, reads of files are not seen. Netlink's hits count, but a file
	rule is always named as missed.

## sweep

Find the faults that break _COMMAND_, with no test written. *sweep* runs it on the
healthy host and learns what it touches. It then runs it again under each fault
that real hosts have there, one at a time, on one device of each model. It is a
finding if the command crashes, hangs, loses healthy devices from its output,
gives a number for a counter that it could not read, or does not recover.

Each finding is run again before it is reported, and comes with a line that
reproduces it. The command is run many times, with no input and no terminal, so
it should do no harm when repeated. _docs/sweep.md_ has the verdicts, the formats
of the reports, and the limits.

*--unprivileged*
	As for *run*.

*--compat*
	As for *run*.

*--transport* *auto*|*fuse*|*trap*
	As for *run*.

*--probe* _COMMAND_
	The command is a daemon. What this shell command prints is judged before,
	during and after each fault.

*--check* _COMMAND_
	This shell command gets the standard output of the command, or of the probe,
	as its input. Its failure is a finding. $RDMASIM_STATUS holds the exit status
	of what it judges. $RDMASIM_FAULT holds the fault's name and $RDMASIM_ACTION its
	action; both are empty while the host is healthy.

*--timeout* _DURATION_
	A run or a probe that takes longer has hung, and a daemon has this long to
	recover. The default is 10s, plus ten healthy runs or probes, plus three of a
	daemon's intervals. It may be from 1ms to 24h.

*--jobs* _N_
	Run _N_ cases at once, up to 256. The default is the number of CPUs. Up to 24
	more may run that only wait.

*--serial*
	Never run two copies of the command at once, and leave a daemon in the
	machine's network.

*--only* _FAULT_
	Try only the cases of the fault with this name, or the case with this action.
	For a single case, the output that was judged is shown too.

*--baseline* _FILE_
	_FILE_ is what an earlier *--json* printed. Only findings that it lacks count.

*--json*
	Print every case as JSON, in place of the report.

*--junit* _FILE_
	Also write every case to _FILE_, as JUnit's XML.

*--list*
	Print the faults, each with the report or the kernel code that shows it to be
	real.

## serve

Keep a host for many commands, until SIGTERM, SIGINT or SIGHUP. If the server is
stuck for a second and a half after such a signal, on a file system that does not
answer for example, it dies of the signal without cleaning up. So does *run*.

*--socket* _PATH_
	The control socket, which appears when the host is ready. Only its owner and
	root may use it. A stale socket is replaced, and a live one is not. See
	CONTROL SOCKET.

*--mount* _DIR_
	Also show the tree at _DIR_/sys, which must not be a link. For an ordinary
	user this needs *fusermount3*(1).

*--plain* _DIR_
	Also keep the tree as plain files in _DIR_/sys, unless that holds an export.

## ctl

Change a running host, or ask about it. The action has taken effect when *ctl*
returns, and a refused one changes nothing. If an action is accepted but may not
do what was meant, *ctl* prints a warning on standard error and exits with 0.
*rdmasim-actions*(7) describes the actions:

[[ Counters and attributes
:[ *set*, *add*, *stamp*
|  Links and packets
:  *link*, *traffic*, *replay*
|  Faults
:  *fail*, *delay*, *file*, *unplug*, *plug*, *qp error*
|  Drivers and the kernel
:  *unbind*, *bind*, *module*, *log*
|  Resources
:  *qp*, *pd*, *cq*, *mr*, *ctx*, *srq*, *cm_id*
|  Starting again, and time
:  *reset*, *advance*
|  Reports
:  *get*, *status*, *accesses*

With *-* in place of an action, *ctl* reads actions from standard input, one on
a line, quoted as in a scenario but without a time.
Each line is carried out, and its output written, as soon as it arrives, so a
test can keep one *ctl* as a coprocess. The first line that fails ends *ctl*
with its usual status, and the message gives the line's number. The lines before
it have taken effect. A line may have 128 KiB. *replay* must name a file, since
standard input holds the actions.

*--socket* _PATH_
	The host's control socket. The default is $RDMASIM_SOCKET.

## export

Write a host's tree once, as plain files in _DIR_/sys. An earlier export is
brought up to date, and nothing else in _DIR_ is replaced; see PLAIN FILES.

*--host* _HOST_
	As under HOST OPTIONS.

*--node* _NAME_
	As for *run*.

## capture

Print a host file that describes this machine's adapters. It changes nothing
and needs no root, but only root can read VPD, MaxPayload, MaxReadReq and ACS.

*--from* _SOURCE_
	Describe another machine instead. _SOURCE_ is a copy of its _/sys_ or a
	sosreport, each as a directory or as a tar, cpio or zip archive. Or it is
	text, such as a bug report, that holds the output of *ibstat*, *ibstatus*,
	*ibv_devinfo* or *rdma link*. "-" is standard input.

	From text or a sosreport, each device becomes the model with its part
	number, or the nearest model, and what the outputs lack is the model's. A
	text may have 8 MiB, and must be about one machine. Whatever is assumed or
	left out is noted on standard error.

*--skip* _DEV_
	Leave this device out, and do not read it. _DEV_ may hold "\*", and the option
	may be repeated.

*--anonymize*
	Replace GUIDs, addresses, serial numbers and host names.

*--timeout* _DURATION_
	Give up on a read after this long, and note it. The default is 5s.

## check

Validate a host file. It prints nothing if all is well, and otherwise
_FILE_:_LINE_:_COLUMN_ and the cause. A file rule or a scenario's step that may
not do what was meant gets a warning, which does not change the exit status.

*--scenario* _FILE_
	Also check this scenario against the host.

## hosts

List the built-in hosts, or print the host file of one.

## models

List the built-in adapter models, or print one. Each says which of its values
were seen on hardware and which are assumed.

## keys

Explain the keys of host files, with the values, limit and default of each. A
_SECTION_ is one kind of mapping, such as *device*, *pci* or *port*. For example,
*rdmasim keys pci* explains every key of a PCI function, and *rdmasim keys port
gids* explains one key. The text is that of *rdmasim-host*(5).

*--names*
	Print only names, one on a line: the sections, or the keys of _SECTION_, or
	the named values of _KEY_. Shell completion uses this.

*--schema*
	Print the JSON Schema of host files, for editors.

*--manual*
	Print the list as *scdoc*(5) source, as *rdmasim-host*(5) includes it.

## cri

Add the runtime wrapper to the containerd of a Kubernetes node, or remove it. The
Helm chart runs this command, and _docs/kubernetes.md_ tells how to use the chart.

*install* copies this program to the node, adds the runtime *rdmasim* to containerd's
configuration, and restarts containerd. If any step fails, it uninstalls.
*uninstall* undoes all that. *keep* waits until the host is served, installs, and
uninstalls at SIGTERM or SIGINT. *check* succeeds if the wrapper is installed and
the host answers.

*--config* _FILE_
	containerd's configuration. The default is _/etc/containerd/config.toml_.

*--containerd* _PROGRAM_
	The containerd that checks the new configuration before it is used. The
	default is the one on the PATH.

*--restart* _WORD_
	One word of the command that restarts containerd, and waits for it. Repeat
	the option for each word, up to 32 times. The default is "systemctl restart
	containerd".

*--directory* _DIR_
	A directory for the wrapper's files alone, in one that exists. Its path has
	at most 200 letters, digits and "/.\_-". It must outlast a reboot if containerd's
	file does. The default is _/opt/rdmasim_.

*--socket* _PATH_
	Where *serve* keeps the node's host. The default is _/run/rdmasim.sock_.

*--default*
	Also make the wrapper the default runtime.

*--except* _NAMESPACE_
	The default runtime gives no adapters to the pods of this Kubernetes
	namespace, unless they ask. It may be given up to 256 times.

*--from-pod*
	First enter the mounts of process 1. In a privileged pod with hostPID, those
	are the node's.

## oci

Stand in for *runc*(8), and give the containers of a pod the adapters. containerd
runs this command through the scripts that *cri install* writes. _SETTINGS_ is such
a script.

# CONTROL SOCKET

Every host has a control socket, for *ctl* and *run --socket*. A connection from
a user other than the host's owner or root is closed before anything is read.

The server raises its limit on open files to the hard limit, and keeps at most
512 connections, or a quarter of that limit if that is less. Further clients wait
their turn. To make room for them, the server closes a connection whose client
has left its request unfinished, or its answer unread, for 0.1 s. Half of the
connections may be actions that wait for a *delay*; any more are refused.

A command that has joined takes about seven of the server's descriptors. When the
server has fewer than eight left, it refuses new commands and goes on serving the
others. A request may hold 256 KiB and eight descriptors.

A server never waits for the reader of its standard error. It keeps up to 1 MiB
of warnings until there is room for them.

# PLAIN FILES

*export* and *--plain* write only below _DIR_/sys. _DIR_ may be a symbolic link,
but _DIR_/sys may not. Below it, no link is followed and no mount is entered. A
_DIR_ on one of rdmasim's own mounts is refused.

The manifest, _DIR_/sys/.rdmasim, lists what rdmasim has written, with a hash of
each file. Nothing else is replaced or removed, even after a run was killed. If
another file is in the way, rdmasim names it and does not start. A manifest that
belongs to another ordinary user counts only for that user's files. A manifest
may hold up to 1 GiB; each file takes 20 bytes and the length of its path.

With *--plain*, the files are up to date when *ctl* returns. If a file cannot be
rewritten, on a full disk for example, the action still takes effect, but *ctl*
gives the cause and exits with 1. One bad file or directory does not stop the
rest, and rdmasim tries it again until it succeeds. A deleted directory is made
again when a file in it changes.

The files are removed when the command and all that it has started have ended.
While the command runs, another rdmasim cannot use _DIR_. Once *run* has
returned, the next *--plain* or *export* takes _DIR_ over, even from processes
that the command has left running.

# ENVIRONMENT

*RDMASIM_SOCKET*
	The control socket. *run* sets it, and *ctl* reads it.

*RDMASIM_SYSFS*
	Where the tree is. *run* sets it to _/sys_, or to _DIR_/sys with *--plain*.

*RDMASIM_TRANSPORT*
	The default for *--transport*.

# EXIT STATUS

*run* ends as its command did. It exits with 125 for a failure of its own, wrong
usage and a fault that *--strict* finds unhit included, 126 if the command cannot be executed, and 127 if it is not
found.

*sweep* exits with 0 if it has no new finding, 1 if it has, and 125 if it cannot
judge the command, as when that fails on the healthy host.

The other commands exit with 0 for success, 1 for a refusal, and 2 for wrong
usage.

# REQUIREMENTS

*run* needs Linux 5.19 or later. The *fuse* transport also needs a _/dev/fuse_ that
the user may read and write, and either root or user namespaces. The *trap*
transport needs x86-64 and the right to use *ptrace*(2) on the command; without
them it warns, and does less.

# EXAMPLES

Take a link down, and look at it:

```
rdmasim run -- sh -c 'rdmasim ctl link mlx5_0/1 down; rdma link'
```

Keep one host for several commands:

```
rdmasim serve --host gpu-ib-8 --socket host.sock &
while kill -0 $! && [ ! -S host.sock ]; do sleep 0.1; done
rdmasim ctl --socket host.sock file mlx5_3/1 rate error EINVAL
rdmasim run --socket host.sock -- ibstatus mlx5_3
kill $!
```

Start from a built-in host, and make it your own:

```
rdmasim hosts gpu-ib-8 | sed s/connectx-7/connectx-6/ >node.yaml
rdmasim check node.yaml
rdmasim run --host node.yaml -- ibstat
```

# SEE ALSO

*rdmasim-host*(5), *rdmasim-actions*(7), *rdma*(8), *ibstat*(8), *perfquery*(8)
