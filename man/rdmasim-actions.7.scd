rdmasim-actions(7)

# NAME

rdmasim-actions - change a simulated RDMA host, now or on a schedule

# SYNOPSIS

*rdmasim ctl* [*--socket* _PATH_] _ACTION_ ...

*rdmasim ctl* [*--socket* _PATH_] *-*

*rdmasim run* *--do* _ACTION_ ... *--* _COMMAND_ ...

*rdmasim run* *--scenario* _FILE_ *--* _COMMAND_ ...

# DESCRIPTION

One language serves *rdmasim ctl*, *--do*, scenario files and *rdmasim_host_control*().
An action acts on the hardware's side, and has done so when it returns.
_hw_counters/_ shows the change once its _lifespan_ has passed, as in the kernel.
A refused action changes nothing, on any of its targets. *ctl* exits with 1 for a
refusal, and with 2 for an unknown action or a wrong number of words.

An action that is accepted, but may not do what was meant, gives a warning: a
path seems mistyped, a fault cannot fire, or a file rule or a cache keeps readers
from seeing the change. *ctl* prints the warning on standard error and exits
with 0. The library passes it to *rdmasim_host_on_warning*().

_TARGET_
	A device or a port. An exact name wins over every other reading.

	- _DEV_, _DEV_/_PORT_ or _DEV_:_PORT_, as in mlx5_0/1.
	- A netdev's name, such as ens1np0. It stands for the netdev's port, or for that
	  port's device where the action takes only devices. A bond's leg has a port of
	  its own.
	- A PCI address, such as 0000:81:00.0 or 81:00.0, in place of _DEV_. If the
	  device has one port and the action needs a port, _PORT_ may be left out.
	- A pattern for a name or a port: \* is any text, ? is one character, and
	  [0-7] is one of those characters. A pattern is tried on devices, then on netdevs,
	  then on addresses. It passes over the devices that the action cannot act on
	  because they are, or are not, plugged.
	- A list with commas, as in mlx5_0/1,ens2np0 or mlx4_0/1,2. Every item must
	  match, and a target that is named twice is acted on once.

_DURATION_
	A number and *ns*, *us*, *ms*, *s*, *m*, *h* or *d*, as in 2.5s.

_RATE_
	100Gb/s, 12.5GB/s (prefixes k, M, G and T, in powers of 1000), or a
	share of the link's rate, as in 50%.

_SHARE_
	1% or 0.01, to nine decimal places of the whole.

_ERRNO_
	A name such as EIO.

Whole numbers are decimal, or hexadecimal after 0x. Actions and the names of
values take any letter case.

# COUNTERS, LINKS AND DEVICES

*set* _TARGET_ _PATH_ _VALUE_
	_PATH_ is one of:

	- *hw_counters/*_NAME_ or *lifespan* (in ms), of a device or a port
	- *counters/*_NAME_
	- *state*, *phys_state*, *width*, *speed*, *rate*, *lid*, *lid_mask_count*,
	  *sm_lid*, *sm_sl*, *cap_mask*, *cap_mask2* or *subnet_prefix*, as in a host file
	- *pkeys/*_N_
	- *gids/*_N_, whose value is a GID, an IPv4 address or *off*, and then
	  optionally *type=*_TYPE_ and *netdev=*_NAME_. Without a type, a slot in use
	  keeps its own and an empty one is IB/RoCE v1, for an IPv4 address too,
	  unless the port's protocol is roce-v2. For v2, add "type=RoCE v2".
	- *ethtool/*_NAME_ or *statistics/*_NAME_, a counter of the port's netdev
	- *netdev/up*, *netdev/mtu* or *netdev/name*, which change that netdev as
	  *ip link set* would

*set* _DEV_ _KEY_ _VALUE_
	Changes a key of the device in sysfs, netlink, management datagrams and PCI
	configuration space at once, until the device is next plugged:

```
rdmasim ctl set mlx5_0 fw_ver 28.39.1002
rdmasim ctl set mlx5_0 pci/current_link_width 8
```

	_KEY_ and _VALUE_ are as in *rdmasim-host*(5):

	- *name*, *node_type*, *node_guid*, *sys_image_guid*, *node_desc*, *fw_ver*,
	  *hca_type*, *hw_rev*, *board_id*, *vendor_id*, *device_id*,
	  *device_cap_flags*, *driver_id* or *uverbs_abi*
	- *pci/* and then *vendor*, *device*, *subsystem_vendor*, *subsystem_device*,
	  *class*, *revision*, *numa_node*, *current_link_speed*,
	  *max_link_speed*, *current_link_width*, *max_link_width*,
	  *root_port_max_link_speed*, *root_port_max_link_width*, *sriov_totalvfs*,
	  *sriov_numvfs*, *sriov_vf_device*, *max_payload*, *max_read_request* or *acs*

	_KEY_ may also be *verbs/* and then a limit, such as *max_qp*. Objects that
	exist already stay.

	Any other key is refused with the reason, and so is a *numa_node* beyond the
	host's *numa_nodes*. A key whose default was derived
	from _KEY_, as *sys_image_guid* is from *node_guid*, keeps its value. A PCIe
	link changes for the root port and for all the card's physical functions. A
	current speed or width above either end's maximum raises that maximum, and a
	maximum below the current value lowers the current value.

*add* _TARGET_ _PATH_ _DELTA_
	Adds to *hw_counters/*_NAME_, *counters/*_NAME_, *ethtool/*_NAME_ or
	*statistics/*_NAME_, modulo 2^64. Like *set*, it warns if no file would show the
	change.

*stamp* _TARGET_ [_ROUND_]
	Gives every counter of the targets a value of its own, and stops their
	traffic. Use it to check that an exporter maps each counter to the right metric:

```
rdmasim ctl stamp '*'
rdmasim ctl get mlx5_0/1 'counters/*'
```

	It covers _counters/_, _counters_ext/_, _hw_counters/_ and the optional
	counters, and sets QP counters to 0. The next read of _hw_counters/_ shows the
	values. They depend only on the host, the counter and _ROUND_, which is 0 (the
	default), 1 or 2:

	- No value is 0, 1 or its field's maximum. A field of 16 bits or more gets at
	  least 1,000, and on a host with up to 12,000 counters less than 250,000.
	- A total of packets is its unicast plus its multicast packets. Every other
	  value is odd, and no value is four times another.
	- No two counters on the host have the same value, as far as their width
	  allows. No two on a port do.
	- A counter has another value in each round. Fields of 16 bits or more grow
	  with the round, and no two rounds share a value. For 16 bits that holds up
	  to 1,700 ports.

	A driver that takes a counter from another port, or always reports 0 for it,
	still does so.

	It also covers _statistics/_ and the *ethtool*(8) counters of the targets'
	netdevs, and of a bond's legs. Each of those gets a value above 250,000 that no
	other counter has, and that grows with the round. The exceptions are counters
	that are made from others. *rx_errors*, *tx_errors* and all of a bond's are sums.
	Two names for one counter show one value, as *rx_out_of_buffer*,
	*rx_missed_errors* and the port's *out_of_buffer* do on mlx5.

*link* _DEV_/_PORT_ *up*|*down*|*disabled*|*init* [*width=*_W_] [*speed=*_S_] [*rate=*_TEXT_]
	*down* is a lost link: the port is DOWN, and Polling on InfiniBand and rxe.
	*disabled* is a port that was switched off: DOWN and Disabled. Going down
	either way is the event *link_down*. *init* is LinkUp with no subnet manager.
	It is refused on Ethernet,
	unless the device has the generic driver and no model. A pattern that also
	matches other ports passes over the Ethernet ports, with a warning. A
	scenario only gets a warning.

	While a link is down, the port shows what the real driver does, such as
	10 Gb/sec (4X SDR) on mlx5's InfiniBand; *rdmasim-host*(5) has the table. The
	rate returns with the link. A width or speed that the model does not support
	is taken with a warning.

	Software devices on the port's netdev follow it, and stay DOWN while it is not
	ACTIVE, whatever *link* or *set* gives them. The planes of an SMI sub-device
	follow it too.

	The port's netdev has carrier while the port is ACTIVE. On a bond's leg, *link*
	acts on that leg alone; on the bond or its device, it acts on every leg.

	To drop a link in the middle of a program's transfer, see *after_messages=* under
	"Work in flight".

*unplug* _DEV_ [*after=*_N_|*after_messages=*_N_|*off*]
	Removes the device, its sub-devices and the software devices on its
	netdevs. A netdev stays if another plugged adapter has it too, and one with
	no adapter beneath it stays until its last software device goes. A device
	that was made with *rdma*(8) cannot be plugged again.

	With *after=*_N_, the device goes in the middle of a tool's run: it serves _N_
	more uses, and the next finds it gone. A use is a read of one of its files, a
	listing of one of its directories, a netlink command or a management datagram.
	That is every line of *accesses --all* for the device but those of driver:,
	missing: and write:. *off* calls the plan off. A plan outlasts a plain *unplug*,
	but is given and called off only while the device is plugged. *--plain* refuses *after=*.

*plug* _DEV_
	Registers it again as the host file describes it, with its first name and
	a new index. Traffic, faults and file rules are as they were left. A failed
	registration is a refusal that names the errno; no target is then plugged, no
	event is sent and no index is used up. Under *ctl* it waits for a
	*delay* on *get_hw_stats*, *query_port*, *process_mad* or an allocator, and
	with *forever* until that is lifted. A scenario's step and
	*rdmasim_host_control*() do not wait.

*unbind* _DEV_++
*bind* _DEV_
	Takes the driver from the device's PCI function, or gives it back. The function
	stays on the bus. Its RDMA device and its netdevs go, and its virtual functions
	before them. *bind* leaves the link as it was, and makes no virtual functions.

*reset*
	Makes the host as its file describes it again, so that the next test can
	use it:

```
rdmasim ctl - <<END
unplug mlx5_1
reset
get mlx5_1/1 state    # 4: ACTIVE
END
```

	It undoes every action, including those of *--do*, and all that programs have
	changed through sysfs, netlink and management datagrams. The actions' faults go
	with their hits, readers that wait for a *delay* are released, and *accesses*
	is empty. The clock runs on, and so does a scenario, in which *reset* may be a
	step. Traffic that the host file gives counts from 0 again.

	Every device gets back its first name, index and device nodes. A device that
	has stayed plugged since the start or the last *reset* is not seen to go, and
	its open files keep working. But what programs have made through verbs goes,
	so they get IBV_EVENT_DEVICE_FATAL and must open the device again. Any other device is unregistered, and registered
	again if the host file has it. Netlink's listeners hear of those devices, and
	of names that change back.

A counter reads as its hardware would show it: the narrow fields of _counters/_
stop at their maximum, and the queue counters of mlx5 and mlx4 wrap at 2^32. On
mlx5 a port's packets are always its unicast plus its multicast ones, and in
switchdev mode every port shows the _counters/_ of the last.

# MODULES AND THE KERNEL LOG

*module load* _NAME_++
*module unload* _NAME_
	A module comes or goes, and its classes, device nodes and devices with it.
	*load* first loads the modules that it needs. *unload* is refused while the
	module is in use, and names the users. A module that is neither the RDMA
	core's nor a driver's must be among the host file's *extra_modules*.

*log* _TEXT_
	Adds a line to the kernel log, as a warning. A start such as <3> gives it
	another priority.

*log* _DEV_ _EVENT_
	Adds the lines that mlx5_core writes for an event, and changes nothing else.
	_EVENT_ is *health-compromised*, *fatal-error*, *overheated*,
	*insufficient-power*, *cable-plugged*, *cable-unplugged*, *cable-too-hot*,
	*cable-bad*, *cable-power*, *command-failed*, *command-timeout* or
	*pcie-bandwidth*. Two words are read in this way if the first is a device or
	the second an event; to log them as text, quote them as one word.

# FAULTS

A fault on a device covers all its ports. These actions also take an unplugged
device. With *--plain*, whatever would make a file fail or wait is refused.

*fail* _TARGET_ _OP_ _ERRNO_|*off* [*after=*_N_] [*times=*_N_]
	A driver operation, a netlink command or a request of *ethtool*(8) fails.

*delay* _TARGET_ _OP_ _DURATION_|*forever*|*off* [*after=*_N_] [*times=*_N_]
	Whoever needs the operation waits, in real time. Others are served meanwhile.
	Switching on three optional counters calls *modify_hw_stat* three times, and
	takes three times _DURATION_. Unbinding a QP counter's last QP also waits for
	*counter_update_stats*. Of the actions, only *plug* waits.

*file* _TARGET_ _PATH_ *delay* _DURATION_|*forever*|*off* [*after=*_N_] [*times=*_N_]
	A read of the file waits, in real time, and so does opening the directory for a
	listing. The reader then gets what it would have got anyway, so a delay and
	another rule can share a path. *delay off* lifts only delays.

*file* _TARGET_ _PATH_ *text* _TEXT_|*raw* _TEXT_|*error* _ERRNO_|*absent*|*off* [*after=*_N_] [*times=*_N_]
	Overrides the files at _PATH_ below the target, which may hold \*. *text*
	adds a newline and *raw* does not. A path without \* is added if it does not
	exist. An error comes from the read or the listing, not from the open. The
	latest rule wins. An absent directory is gone for a reader who is inside it
	too, and a file that is open there gives ENODEV.

	Below _device/_ are the files of the PCI function, its netdevs and its
	character devices. A rule holds by every path to its file, so this also
	fails _/sys/class/net/ens2np0/operstate_:

```
rdmasim ctl file mlx5_1 device/net/ens2np0/operstate error EIO
```

	Devices on one PCI function share their rules for _device/_. Valid text for
	one of the function's ids, or for its link's speed or width, also shows in its
	configuration space, which *lspci*(8) reads. To change the root port too, use *set*.

	A rule that cannot fire is refused with the reason. Such a rule:

	- gives text to a directory, or text or an error to a link or to a file that
	  nobody may read;
	- has a path that leads through a file, through a link other than _device_,
	  or into _device/infiniband/_;
	- makes absent a file that its target does not have.

	A rule that seems mistyped is accepted, with a warning that names the
	nearest real path and, if it has no pattern, the corrected action. Such a rule:

	- adds a failing file;
	- adds a file with nearly the path of a real one;
	- has a pattern in _PATH_ or _TARGET_, and matches nothing.

	*error ENOENT* on a directory gets a warning: the C library takes it for the
	end of the listing, so the directory only looks empty. *absent* removes it.

	A rule below a directory that another rule hides gets a warning, and fires
	once the directory is back. A rule for an unplugged device is checked at the
	*plug*, and one in a host file when the file is loaded; both only give warnings.

	*off* drops the actions' rules that _PATH_ matches, and if it ends in \* those
	further down too, so \* alone drops all of the target's. Unless _TARGET_ is a
	pattern, an *off* that drops nothing is refused if _PATH_ matches no file, or if
	a wider rule covers it.

	An action only covers what the model or the host file's *files* give: the
	file keeps its mode, and *off* brings its content back. An *off* that matches
	no action's rule drops the host file's rules in its place, but never the text
	of a file that the model adds.

[[ _OP_
:[ _What its failure does_
|  *get_hw_stats*
:  _hw_counters/_ gives the errno, and netlink EINVAL. *short* in place of an errno reports one counter too few. *plug* fails.
|  *modify_hw_stat*
:  An optional counter cannot be enabled.
|  *query_port*
:  _state_, _rate_, _lid_ and the like give the errno. *plug* fails.
|  *process_mad*
:  _counters/_ gives EINVAL, and management datagrams fail.
|  *alloc_hw_port_stats*, *alloc_hw_device_stats*
:  *plug* fails with ENOMEM, if the driver has that allocator.
|  *modify_device*
:  A write to _node_desc_ gives the errno.
|  *counter_alloc_stats*
:  Binding a QP to a new QP counter gives ENOMEM.
|  *counter_bind_qp*
:  Binding a QP to an existing QP counter gives the errno, and to a new one ENOMEM.
|  *counter_unbind_qp*
:  Unbinding a QP gives the errno.
|  *counter_update_stats*
:  A QP counter shows its last values, and is left out of its port's totals.
|  *add_sub_dev*
:  Adding a sub-device gives the errno.
|  *fill_res_raw*
:  *rdma -r resource* gives the errno.
|  *open_device*, *alloc_pd*, *reg_mr*, *create_cq*, *create_qp*, *modify_qp*
:  The verb of that name gives the errno. *reg_mr* also covers *ibv_rereg_mr*(3).

*alloc_hw_device_stats*, *modify_device*, *add_sub_dev*, *fill_res_raw* and the verbs belong to
the device, so their _TARGET_ names no port. *fail* and *delay* give a warning
if the target's driver lacks the operation. Where _TARGET_ is a pattern, they do
so only if all the targets lack it.

## Verbs

The function of libibverbs that _OP_ names gives the errno, or waits. Here a program's
third region fails:

```
rdmasim ctl fail mlx5_0 reg_mr ENOMEM after=2 times=1
```

mlx5 logs a failed command of its firmware, except for the errors that the kernel's
core gives: EAGAIN at a creation, ENOMEM from *reg_mr*, and ETIMEDOUT from *modify_qp*.

Under *run --no-verbs* or *run --plain* these faults, and those of the next section,
cannot fire and give a warning.

## Work in flight

*link* _DEV_/_PORT_ *down*|*disabled*|*init* *after_messages=*_N_|*off*++
*qp error* _DEV_ _QPN_|*any* *after_messages=*_N_|*off*++
*unplug* _DEV_ *after_messages=*_N_|*off*
	The action waits until _N_ more messages have passed, and is taken just before
	the next. So a transfer is cut at the same place in every run, on any clock:

```
rdmasim run --do 'link mlx5_0/1 down after_messages=100' -- ./recover mlx5_0 mlx5_1
```

	A message is a send, a write, a read or an atomic request that a program's QP
	on the target sends, or that is addressed to such a QP. It counts once, however
	long it is and however often it is tried. A multicast counts only for its sender.
	*accesses --all* shows each port's messages as driver:message.

	With a _QPN_, only that QP's messages count, and it need not exist yet. With
	*any*, all the device's messages count, and the QP of the next one fails.

	Such a plan is a fault with one hit. It replaces the same action's plan for its
	target, and *off* calls it off. It gives a warning on a device that moves no data.

## Netlink commands

_OP_ may be *netlink:*_COMMAND_, as *accesses --all* prints it; *rdmasim ctl --help*
lists them all. The command is answered with the errno, or waits, before it does
anything:

```
rdmasim ctl fail mlx5_0/1 netlink:STAT_GET ENOMEM
rdmasim ctl delay - netlink:SYS_GET 2s
```

- A fault on a port meets only the requests that name that port. A command that
  never names a port, such as GET, is refused for one.
- SYS_GET, SYS_SET and NEWLINK name no device. Their _TARGET_ is -, as in
  *accesses*, and a device there means the same. GET_CHARDEV takes - for the requests
  that name no device.
- In a dump of GET or RES_GET, a device that fails is left out, and a dump of
  PORT_GET ends before a port that fails. As in the kernel, the reader gets no
  errno. With - as _TARGET_, a dump of GET or RES_GET fails as a whole, with the errno.

## Requests of ethtool

For *fail*, _OP_ may be *ethtool:DRIVER* (*ethtool -i*), *ethtool:LINK* (the
link's settings and state), *ethtool:PAUSE* (*-a*) or *ethtool:STATS* (*-S*). The
request gives the errno, as an ioctl and on generic netlink. It cannot be delayed.

## Uses and hits

A _use_ is a request that a fault could change, and a _hit_ is a use that it
did change. *status* shows each fault's hits, and *rdmasim run --strict* fails if
a fault had none.

[[ _Fault_
:[ _One use_
|  *fail* or *delay* of an operation
:  A call of the driver. A read of _hw_counters/_ within its _lifespan_ makes none.
|  *fail* or *delay* of a netlink command
:  A request, or the target's turn in a dump.
|  *file* with *text*, *raw*, *error* or *delay*
:  A read from the start of the file, or a listing of the directory.
|  *file* with *absent*
:  A lookup of the name, as by *open*(2) or *stat*(2), a listing of the directory that would hold it, or a read of the file if it was already open.

Uses are counted whatever the kernel has cached. *get* and *status* make none.

*after=*_N_ lets _N_ uses pass first, and *times=*_N_ ends the fault after _N_ hits.
Each target counts its own uses, from the action on, and a device counts
those of all its ports together. Here the third and fourth reads fail:

```
rdmasim ctl file mlx5_0/1 rate error EINVAL after=2 times=2
```

While such a file rule is not due, the rule beneath it applies, even one for the
same _PATH_. It never adds a file, and *--plain* refuses it. A *fail* or a *delay*
of an operation does not stack in this way: it replaces the one before it.

Until its first hit, *absent* with *after=* does not count a program that works
inside the directory and only opens names relative to it.

After *text* or *raw*, the last words are options if they have the form
*after=*_N_ or *times=*_N_ and are not the whole text. To keep such words as text,
quote the text as one word.

# TRAFFIC

*traffic* _DEV_/_PORT_ [*tx=*_RATE_] [*rx=*_RATE_] [*size=*_BYTES_] [*ce=*_SHARE_] [*cnp=*_SHARE_] [*loss=*_SHARE_] [*pause=*_SHARE_] [*tx_pause=*_SHARE_] [*priority=*_N_] [*qp=*_QPN_]++
*traffic* _DEV_/_PORT_ *off*
	Replaces the port's whole traffic. *size* is 4096 unless given, and the rest
	are 0. A rate above the link's is refused, as are *ce* and *cnp* that add up
	to more than 100%. Traffic flows only while the port is ACTIVE, and is cut
	to the link's rate if that drops.

	On Ethernet, *pause* is the share of time for which the port is paused by its
	peer, and *tx_pause* the share for which it pauses the peer. Packets flow only in
	the rest of the time. They and the pauses count on *priority*, which is 3 unless
	given. A pause is refused unless the port has PFC on that priority, or global pause.

	With *qp*, the traffic counts on that QP of the port too: in its QP counter
	while it is bound. The port's totals stay the same. When the QP goes, the
	traffic flows on without it.

*advance* _DURATION_
	Moves a manual clock, and takes the scenario's steps on the way.

On a manual clock the cache of _hw_counters/_ starts expired, so the first read
is fresh, and a _lifespan_ of 0 caches nothing. If the cache hides an action
from the next read, a warning says how far to *advance*.

Each total is worked out in integers and rounded down, and does not depend on
how often it is read:

```
bytes          = rate x time / 8
port_*_data    = bytes / 4       (Omni-Path: bytes / 8)
packets        = bytes / size
marked CE      = received packets x ce
CNPs received  = unmarked received packets x cnp / (1 - ce)
CNPs sent      = marked / 10
out of order   = received packets x loss
```

So the CNPs received are *cnp* of all received packets, to within one. Every
other packet is a one-packet RDMA WRITE over IPv4. The CNPs that a port sends
add nothing to its bytes or to the packets in _counters/_. A change of *size* or
of a share starts the count of packets afresh, without the one that had begun.

# WHAT PROGRAMS SEND

The messages of programs count where traffic does, at both ends and on any clock:

- Bytes are those of the payload, and packets have the path's MTU. A read or an
  atomic request is one packet with no bytes, and its data counts in the response.
- Acknowledgements and retries are no packets. A reliable message counts as it is
  accepted, and an unreliable one counts for its sender even if it is lost.
  A real rxe also counts acknowledgements and retries in *sent_pkts* and *rcvd_pkts*.
- A request counts once by its opcode, as in *rx_write_requests*.
- On RoCE v2 the priority is the DSCP divided by 8. Without a DSCP it is the
  service level.
- What a bound QP does counts in its QP counter, and so once in its port's totals.
- A packet with a wrong P_Key or Q_Key counts in the receiving port's violations.
- Plain files follow within about a tenth of a second.

Errors are events too, which *moves* in *rdmasim-host*(5) can give to any counter:

*tx_rnr_nak*, *no_buffer*
	A message on RC, or on UC or UD, finds no receive request. Both are mlx5's
	out_of_buffer, and the first is rxe's send_rnr_err.

*rx_rnr_nak*, *rnr_retries_exceeded*
	The sender hears of that, and gives up. On mlx5: rnr_nak_retry_err and
	req_rnr_retries_exceeded. On rxe: rcvd_rnr_err and retry_rnr_exceeded_err.

*ack_timeout*, *retries_exceeded*
	A request has no answer and is tried again, and its last try has none. On mlx5:
	local_ack_timeout_err and req_transport_retries_exceeded. On rxe:
	completer_retry_err and retry_exceeded_err.

*send_error*, *receive_error*
	A work request fails or is flushed. On mlx5: req_cqe_error and resp_cqe_error.

*send_flush*, *receive_flush*
	A work request is flushed. On mlx5: req_cqe_flush_error and resp_cqe_flush_error.

*receive_too_long*
	A message does not fit its buffer. On mlx5: resp_local_length_error.

*tx_access_nak*, *rx_access_nak*
	A request has a bad key or range, and its sender hears of that. On mlx5:
	resp_remote_access_errors and req_remote_access_errors.

*rx_invalid_nak*
	The sender hears that its request was invalid. On mlx5: req_remote_invalid_request.

The event *rx_write_immediate* is a write that has used up a receive request,
which rxe counts in rdma_recvs.

# REPLAY

*replay* _DEV_/_PORT_ *rx*|*tx* _FILE_
	The RoCE and InfiniBand packets of a pcap or pcapng file pass an ACTIVE port,
	all at once. Prints how many there were of each, and how many were passed
	over. A file with InfiniBand packets is refused on any other kind of port.
	_FILE_ is read by
	whoever gives the action, in constant memory; - is standard input. A damaged
	file is refused with the packet's number.

The link type is Ethernet, Linux cooked (v1 or v2), raw IP, InfiniBand, or ERF
with InfiniBand or Ethernet records; *ibdump* writes ERF. VLAN tags are
skipped. Packets count as follows:

- RoCE is UDP to port 4791 over IPv4 or IPv6, or EtherType 0x8915. Fragments and
  IPv6 packets with extension headers are passed over.
- Bytes are those of the Ethernet frame without its FCS, taken from the IP
  header, so a short snap length loses none. What was not captured, such as the
  opcode, does not count.
- An InfiniBand packet's bytes are those from its local route header through the
  ICRC. It has no CE mark and is no CNP. Raw packets and link packets are passed
  over.
- PFC and pause frames count in the ethtool counters of the port's netdev.
- ECN 3 is a CE mark; RoCE v1 has none. Opcode 0x81 is a CNP.
- A SEND, WRITE, READ or atomic request counts on its First or Only packet, a
  retransmitted one too. RNR and sequence NAKs count by their syndrome.
- Received requests are followed by destination address or LID, and QP. A gap in the
  PSNs counts once as out of sequence, and a PSN behind the expected one as a
  duplicate. A READ may use the PSNs of its responses at any MTU. About 65,000
  QPs are followed at a time, and each replay starts afresh.
- The connection manager's ConnectRequest or ConnectReply starts the sequence of
  its sender's QP at the PSN that it announces, and a DisconnectRequest ends that
  of its receiver's. So a new connection may use a QP number again. Without those
  messages, a sequence starts at its first request.
- Among mlx5's enabled optional counters the first match wins: CE, then CNP,
  then all packets. The other counters see every packet.

# RESOURCES

These are what *rdma resource* lists. They carry no data.

*qp create* _DEV_/_PORT_ _TYPE_[*:user*] [*state=*_S_] [*remote=*_QPN_] [*pd=*_ID_] [*cq=*_ID_] [*srq=*_ID_]
	_TYPE_ is RC, UC, UD, RAW_PACKET, XRC_INI or XRC_TGT, or on mlx5 DCI or
	REG_UMR. The state is RESET, INIT (the default), RTR, RTS, SQD, SQE or ERR.
	With *:user* its owner is a process of its own that has exited. A port in
	auto mode binds a process's QP unless it is in RESET.

*pd create* _DEV_++
*ctx create* _DEV_++
*cq create* _DEV_ [*cqe=*_N_]++
*srq create* _DEV_ [*type=basic*|*xrc*|*tm*] [*pd=*_ID_] [*cq=*_ID_]++
*mr create* _DEV_ [*length=*_BYTES_] [*pd=*_ID_] [*odp=implicit*|*explicit*]
	A region with *odp* also takes *page_faults=*, *page_invalidations=* and
	*page_prefetch=*.

*cm_id create* _DEV_/_PORT_ [*state=*_S_] [*ps=*_SPACE_] [*src=*_ADDRESS_] [*dst=*_ADDRESS_] [*qp=*_QPN_]
	The state is named as by *rdma*(8), LISTEN by default. _SPACE_ is TCP (the
	default), UDP, IB or IPoIB. _ADDRESS_ is as 192.0.2.1:4420 or [2001:db8::1]:4420.

_KIND_ *destroy* _DEV_ _ID_
	Destroys a resource that an action made and that nothing uses.

*qp add* _DEV_ _QPN_ _NAME_ _DELTA_
	The QP counts events: in its QP counter if it is bound and _NAME_ is counted
	per QP, and otherwise in the port's own set. Replays, and traffic without
	*qp=*, always count in the port's.

*qp error* _DEV_ _QPN_
	The QP enters ERR. If it is a program's, the program gets IBV_EVENT_QP_FATAL,
	and its work requests are flushed. In a scenario, this action and *traffic* with
	*qp=* look for the QP only when their time comes.

On mlx5, a QP counter can have optional counters, as in Linux 6.15; all else
follows Linux 6.12. A QP that is bound by hand brings along those that are
enabled on its port at that moment, and they count for it until it is unbound. In
auto mode it does so only after *rdma statistic qp set link* _DEV_/_PORT_ *auto type
on optional-counters on*, which needs a recent *rdma*(8). *qp add* moves them.
Packets move them only while they are enabled on the port too.
*status* counts only the ports' flow rules and flow counters.

Every *create* prints the new id, and takes *count=*_N_ to make several and
*pid=*_N_ to name a live owner in place of the kernel. A PD, CQ or context that
is needed and not given is made too, and goes with its last user. What a program
has made through verbs is its own: *destroy* refuses it, and *create* cannot build on it.

# REPORTS

*get* _TARGET_ _PATH_
	Prints the true value, now. No cache, fault or action's file rule is in the
	way, and the read leaves no trace. The text that the model or the host file
	gives a file is its true value.

```
rdmasim ctl get mlx5_0/1 counters/port_xmit_data
rdmasim ctl get 'mlx5_*' pci/current_link_width
```

	_PATH_ is any path or key that *set* or *file* takes. A value is printed as
	its file shows it, with a last newline if it is text; for a link, that is where
	it leads. A key that has no file, such as *width*, is printed as *set* takes it.

	If _TARGET_ is a pattern or a list, each line starts with its target's name.
	If _PATH_ holds \*, the file's path comes next. A pattern passes over the
	targets and files that have no such value, unless none has.

*status* [*--json*]
	Ports, their present rates, faults, and the objects that each driver holds.
	A port's state and rate are those that its driver reports, as in sysfs.

	The *transport* is fuse, trap or plain. If commands that have joined the host
	use several, they are listed with commas. With no command it is null.

	The table HITS, and *faults* in the JSON, have each fault that has not been
	lifted or replaced, with its hits summed over its targets. The actions come
	first, oldest first. The host file's rules follow, each with a *place* such as
	"node.yaml:7"; the table shows only eight of those.

*accesses* [*--all*] [*--json*|*--reset*]
	A line _DEVICE_ _WHAT_ _COUNT_ for each file that was read, each netlink
	query, and each umad device that was used. A directory that was listed is
	list:_PATH_, and a name that was tried in vain is missing:_PATH_. *--reset*
	forgets them.

	A path starts at the device's directory, as *file* takes it. Any other path
	starts with /, and its _DEVICE_ is - if it belongs to no device. Links, *stat*(2)
	of a file that exists, and the machine's own files leave no line. Nor do
	missing names in directories that the machine has too, such as _/sys/class/net_.
	A dump of rtnetlink belongs to no device.

	*--all* adds the netlink commands that change something, writes as
	write:_PATH_, and the driver's operations as driver:_OP_. For an operation on a
	port, _DEVICE_ is _DEV_/_PORT_, and the JSON has a *port*. An operation that a
	*delay* holds is listed at once, though its count may be 0 until the delay is
	over.

```
{"clock": "manual", "time_ns": 0, "devices": [{
  "name": "mlx5_0", "driver": "mlx5", "model": "connectx-7",
  "plugged": true, "bound": true, "registered": true,
  "pci_address": "0000:11:00.0", "index": 0,
  "fail": {"query_port": "EIO"}, "delay": {"process_mad": "2s"},
  "files": [{"path": "fw_ver", "action": "error", "error": "EIO"}],
  "usage": {"flow_tables": 0, "flow_rules": 0, "flow_counters": 0,
            "qp_counters": 0},
  "ports": [{
    "port": 1, "protocol": "ib", "state": "ACTIVE",
    "phys_state": "LinkUp", "rate": "400 Gb/sec (4X NDR)",
    "netdev": null, "tx_bits_per_second": 0,
    "rx_bits_per_second": 0, "fail": {}, "delay": {}}]}],
 "faults": [{"action": "fail mlx5_0 query_port EIO", "hits": 3}]}

[{"device": "mlx5_0", "what": "ports/1/state", "count": 2}]
```

*model*, *pci_address*, *index*, *rate* and *netdev* may be null. In *files*, an *action* is text, error,
absent, delay, directory or no-newline. The ports of a device that is not bound have only *port*, *fail*
and *delay*. Control characters and broken UTF-8 in names are spelled \\xNN.

# SCENARIOS

A scenario is a text file of lines _DURATION_ _ACTION_ ..., with times from the
host's start:

```
0s    traffic mlx5_*/1 tx=50%
2.5s  link mlx5_3/1 down      # a flap
3s    link mlx5_3/1 up
10s   file mlx5_0/1 rate error EINVAL
```

Steps go by time and then by line, and each acts at exactly its time. The whole
file is tried on a copy of the host first, and an error names its line, as do the
first 20 warnings. A step
that is refused later, because something else changed the host, is a warning. A
renamed device still answers to its first name. *advance*, *get*, *status* and
*accesses* cannot be steps. A capture is looked for beside the scenario and then
in the working directory, and is read at the start.

In a scenario, as in *ctl -*, *--do* and *rdmasim_host_control*(), blanks part
the words, and # at the start of a word begins a comment. Single or double quotes
keep blanks; double ones take \\n, \\t, \\" and \\\\.

With *--clock manual*, traffic, lifespans and the scenario move only on
*advance*, and the same inputs give the same bytes.

# LIMITS

[[ An action
:[ 256 words, 128 KiB; 95 bytes in an option's value
|  A line of *ctl -*
:  128 KiB; any number of lines
|  A list of targets
:  65,536 devices and ports, with repeats
|  A duration; the clock
:  100 years; 500 years
|  A rate; a packet
:  100 Tb/s; 1 GiB
|  A lifespan
:  10,000 ms
|  File rules on a device
:  8,192 at a time, which add at most 65,535 files and directories
|  A file rule
:  64 KiB of text; a path of 1,023 bytes and 16 steps
|  Checks of a host file's rules, or of a scenario's
:  20 warnings; a _PATH_ with \* is checked until 1,000,000 entries have been searched
|  *after=*, *after_messages=* and *times=*
:  1,000,000,000,000
|  Plans with *after_messages=*
:  1,024 on a device
|  Faults lifted without a hit
:  *--strict* remembers the latest 256, and fails if it has had to forget one
|  Missing paths in *accesses*
:  65,536 for a device
|  Resources
:  1,000,000 of a kind on a device
|  The kernel log
:  the latest 8,192 lines, of 1,024 bytes each
|  A scenario
:  100,000 steps, of which 1,000 replays

# SEE ALSO

*rdmasim*(1), *rdmasim-host*(5), *rdma*(8)
