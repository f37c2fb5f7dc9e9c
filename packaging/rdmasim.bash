# Bash completion for rdmasim(1). Commands, options and actions come from the program's own help,
# and keys and their values from `rdmasim keys`.
# The helpers use _rdmasim's local variables: program, cur, words and socket.

# Offers the lines of standard input that begin with the word being typed. A device's name can hold
# anything, so they are quoted, and never go through `compgen -W`, which would expand them.
_rdmasim_offer() {
	local line
	while IFS= read -r line; do
		[[ $line && $line == "$cur"* ]] || continue
		printf -v line %q "$line"
		COMPREPLY+=("$line")
	done
}

# Leaves file names to readline, which knows how to quote them.
_rdmasim_files() {
	compopt -o default 2>/dev/null
}

_rdmasim_ask() {
	"$program" "$@" 2>/dev/null
}

_rdmasim_builtins() {
	_rdmasim_offer < <(_rdmasim_ask "$1" | cut -d ' ' -f 1)
}

# Offers the first column of those tables of `status` whose heading matches $1.
_rdmasim_live() {
	_rdmasim_offer < <(_rdmasim_ask ctl ${socket:+--socket "$socket"} status |
		awk -v heading="^($1)\$" '!NF { on = 0 } on { print $1 } $1 ~ heading { on = 1 }')
}

_rdmasim_netdevs() {
	_rdmasim_ask ctl ${socket:+--socket "$socket"} status --json | grep -oE '"netdev":"[^"\]+"' | cut -d '"' -f 4
}

# Offers the targets of _rdmasim_live or, if none begins with the word, the netdevs.
_rdmasim_targets() {
	_rdmasim_live "$1"
	((${#COMPREPLY[@]})) || _rdmasim_offer < <(_rdmasim_netdevs)
}

# Succeeds if the target $1 is a port: DEV/PORT, DEV:PORT or a netdev.
_rdmasim_is_port() {
	[[ $1 == */* || $1 =~ :[0-9]+$ ]] || _rdmasim_netdevs | grep -qxF -- "$1"
}

# Offers like _rdmasim_offer, but no space follows a KEY= or a DIRECTORY/.
_rdmasim_offer_starts() {
	_rdmasim_offer
	[[ ${COMPREPLY[*]} == *[=/] ]] && compopt -o nospace 2>/dev/null
}

# Offers the parts of $2 that match $1.
_rdmasim_keywords() {
	_rdmasim_offer_starts < <(grep -oE -- "$1" <<<"$2")
}

# Prints the sections, or the keys of section $1, or the named values of its key $2.
_rdmasim_names() {
	_rdmasim_ask keys --names -- "$@"
}

# Prints the keys that `set` takes for a device. Those of its PCI function come once "pci/" is typed.
_rdmasim_device_keys() {
	local keys
	keys=$(_rdmasim_ask ctl --help | sed -n '/^Keys/,/^$/ s/^  //p' | tr ' ' '\n')
	if [[ $cur == pci/* ]]; then
		echo "$keys"
	else
		echo "${keys//pci\/*/pci/}"
	fi
}

# Prints what the action $1 takes for the netdev $2. Its counters come once their prefix is typed.
_rdmasim_netdev_paths() {
	case $cur in
	ethtool/* | statistics/*)
		_rdmasim_ask ctl ${socket:+--socket "$socket"} get "$2" "${cur%%/*}/*" | cut -d ' ' -f 1
		;;
	netdev/*) [[ $1 != add ]] && printf 'netdev/%s\n' mtu name up ;;
	*)
		printf '%s\n' ethtool/ statistics/
		[[ $1 != add ]] && echo netdev/
		;;
	esac
}

# Prints what the action $1, which is get, set or add, takes for the target $2.
_rdmasim_paths() {
	echo hw_counters/
	[[ $1 != add ]] && echo lifespan
	if ! _rdmasim_is_port "$2"; then
		[[ $1 != add ]] && _rdmasim_device_keys
		return
	fi
	if [[ $cur == counters/* ]]; then
		_rdmasim_names port counters | sed 's|^|counters/|'
	else
		echo counters/
	fi
	[[ $2 == *[/:]* ]] || _rdmasim_netdev_paths "$1" "$2"
	[[ $1 != add ]] || return
	printf '%s\n' gids/ pkeys/
	_rdmasim_names link
}

# Completes the keys of host files that an action takes, and their values. The arguments are the
# words of the action so far. Fails if the word being typed is neither.
_rdmasim_setting() {
	local key=''
	# Bash makes a word of the "=" in KEY=VALUE.
	if [[ ${words[COMP_CWORD]} == = ]]; then
		key=${words[COMP_CWORD - 1]}
	elif [[ ${words[COMP_CWORD - 1]} == = ]]; then
		key=${words[COMP_CWORD - 2]}
	fi

	if [[ $key ]]; then
		[[ $1 == link || $1 == traffic ]] && _rdmasim_offer < <(_rdmasim_names "$1" "$key")
	elif [[ $1 == @(get|set|add) && $# == 2 ]]; then
		_rdmasim_offer_starts < <(_rdmasim_paths "$1" "$2")
	elif [[ $1 == set && $# == 3 ]] && _rdmasim_is_port "$2"; then
		_rdmasim_offer < <(_rdmasim_names link "$3")
	elif [[ $1 == set && $# == 3 && $3 == pci/* ]]; then
		_rdmasim_offer < <(_rdmasim_names pci "${3#pci/}")
	elif [[ $1 == file && $# == 4 && $4 == delay ]]; then
		_rdmasim_offer < <(printf '%s\n' forever off)
	elif [[ $1 == file && $# -ge 4 ]]; then
		[[ $# -gt 4 || $4 == absent ]] && _rdmasim_offer_starts < <(printf '%s\n' after= times=)
	elif [[ $1 == unplug && $# == 2 ]]; then
		_rdmasim_offer_starts < <(printf '%s\n' after= after_messages= off)
	elif [[ $1 == traffic && $# -ge 2 ]]; then
		(($# == 2)) && _rdmasim_offer <<<off
		_rdmasim_offer_starts < <(_rdmasim_names traffic | sed 's/$/=/'; echo qp=)
	else
		return 1
	fi
	return 0
}

_rdmasim_operations() {
	_rdmasim_ask ctl --help | sed -n '/^Operations/,/^$/ s/^  //p' | tr ' ' '\n'
}

# Completes an argument of an action. $1 is its place in the action's usage line, which is $2.
_rdmasim_argument() {
	local -a usage
	read -ra usage <<<"$2"
	case ${usage[$1]-} in
	DEV) _rdmasim_targets DEVICE ;;
	DEV/PORT) _rdmasim_targets PORT ;;
	TARGET) _rdmasim_targets 'DEVICE|PORT' ;;
	FILE) _rdmasim_files ;;
	OP) _rdmasim_offer < <(_rdmasim_operations) ;;
	TEXT\|DEV) _rdmasim_targets DEVICE ;;
	text) _rdmasim_keywords '[a-z]+=?' "${usage[*]:$1}" ;;
	\[--*) _rdmasim_keywords '--[a-z]+' "$2" ;;
	[!\[]*\|*) _rdmasim_keywords '[a-z]+' "${usage[$1]}" ;;
	\[* | '') _rdmasim_keywords '[a-z_]+=' "$2" ;;
	esac
}

# The arguments are the words of the action so far.
_rdmasim_action() {
	local lines
	(($# > 0)) && _rdmasim_setting "$@" && return
	lines=$(_rdmasim_ask ctl --help | sed -n '/^Actions/,$ s/^  //p' | awk -v action="${1-}" '!action || $1 == action')
	if (($# == 0)) || [[ $# == 1 && $lines == *$'\n'* ]]; then
		_rdmasim_offer < <(cut -d ' ' -f $(($# + 1)) <<<"$lines" | uniq)
	elif [[ $lines ]]; then
		[[ $lines == *$'\n'* ]] && lines=$(awk -v action="$2" '$2 == action' <<<"$lines")
		_rdmasim_argument $# "$lines"
	fi
}

# The arguments are bash's words of the action so far. Bash makes a word of each ":" in DEV:PORT
# and in a PCI address, so those are joined again. Nothing is offered within such a target.
_rdmasim_ctl() {
	local -a action=()
	local word last=''
	for word; do
		if [[ $last && ($word == : || $last == :) ]]; then
			action[-1]+=$word
		else
			action+=("$word")
		fi
		last=$word
	done
	if [[ $last != : && ${words[COMP_CWORD]} != : ]]; then
		_rdmasim_action "${action[@]}"
	elif [[ $last && ${action[-1]%:} == @(netlink|ethtool) ]]; then
		_rdmasim_offer < <(_rdmasim_operations | sed -n "s/^${action[-1]%:}://p")
	fi
}

_rdmasim_value() {
	case $1 in
	--host)
		_rdmasim_builtins hosts
		_rdmasim_files
		;;
	--clock) _rdmasim_offer < <(printf '%s\n' real manual) ;;
	--transport) _rdmasim_offer < <(printf '%s\n' auto fuse trap) ;;
	--skip) _rdmasim_offer < <(command ls /sys/class/infiniband 2>/dev/null) ;;
	--only) _rdmasim_offer < <(_rdmasim_ask sweep --list | grep '^[a-z]') ;;
	--timeout | --node | --do | --jobs) ;;
	*) _rdmasim_files ;;
	esac
}

# $1 is the command, and $2 the place of its first operand.
_rdmasim_operand() {
	case $1 in
	run | sweep)
		if declare -F _command_offset >/dev/null; then
			_command_offset "$2"
		elif (($2 == COMP_CWORD)); then
			_rdmasim_offer < <(compgen -c -- "$cur")
		else
			_rdmasim_files
		fi
		;;
	ctl) _rdmasim_ctl "${words[@]:$2:COMP_CWORD-$2}" ;;
	hosts | models) (($2 == COMP_CWORD)) && _rdmasim_builtins "$1" ;;
	keys) _rdmasim_offer < <(_rdmasim_names "${words[@]:$2:COMP_CWORD-$2}") ;;
	check | export) _rdmasim_files ;;
	esac
}

_rdmasim() {
	local program=${1/#\~/$HOME} cur=$2 words=("${COMP_WORDS[@]}") socket='' options option at=2
	COMPREPLY=()

	if ((COMP_CWORD == 1)); then
		_rdmasim_offer < <(_rdmasim_ask --help | sed -nE 's/^  ([a-z]+)  .*/\1/p'; printf '%s\n' --help --version)
		return 0
	fi
	# In the help, an option that takes a value has one space after it, and then the value.
	options=$(_rdmasim_ask "${words[1]}" --help | sed -nE 's/^  (--[a-z-]+)( [^ ])?.*/\1\2/p')
	while ((at < COMP_CWORD)) && [[ ${words[at]} == --?* ]]; do
		option=${words[at++]}
		[[ $options == *"$option "* ]] || continue
		[[ ${words[at]} == = ]] && ((at++))
		if ((at >= COMP_CWORD)); then
			_rdmasim_value "$option"
			return 0
		fi
		[[ $option == --socket ]] && socket=${words[at]/#\~/$HOME}
		((at++))
	done
	if [[ $at == "$COMP_CWORD" && ($cur == -* || ${words[1]} == @(serve|capture)) ]]; then
		_rdmasim_offer < <(cut -d ' ' -f 1 <<<"$options"; echo --help)
	else
		[[ $at -lt $COMP_CWORD && ${words[at]} == -- ]] && ((at++))
		_rdmasim_operand "${words[1]}" "$at"
	fi
	return 0
}

complete -F _rdmasim rdmasim
