/*
 * The trap serves system calls of unmodified programs. A process can have only one seccomp
 * listener, so everything that needs one is a service (trap/service.h) of this trap.
 *
 * A descriptor that a service gives out gets a reserved number (trap/reserved.h). The filter traps
 * calls on those numbers alone, so a program's other descriptors cost next to nothing.
 */
#ifndef TRANSPORT_TRAP_TRAP_H
#define TRANSPORT_TRAP_TRAP_H

#include "base/error.h"
#include "base/loop.h"
#include "iface/transport.h"
#include "iface/wait.h"
#include "transport/trap/service.h"

/* The descriptor numbers from @first up to, but not including, @end. */
struct trap_range {
	uint32_t first, end;
};

struct trap_reserved {
	struct trap_range low; /* is used first, since select() can take its numbers */
	struct trap_range high;
	uint32_t excepted; /* is not reserved, even if a range holds it */
};

struct trap_options;

/* A row of the list of services. The list ends with NULL rules. */
struct trap_service_type {
	const struct trap_rule *rules;
	uint32_t parameter; /* for TRAP_TEST_PARAMETER, such as a netlink protocol */
	/* Runs in the server. @options is the pointer that trap_serve() was given. */
	int (*start)(const struct trap_options *options, struct trap_service **service,
		     struct rdmasim_error *err);
};

struct trap_options {
	struct loop *loop;
	struct wait_queue *queue;
	const struct trap_service_type *services; /* the list that the filter was made from */
	struct trap_reserved reserved;
	struct caller who; /* the rights of every process under the filter */
	bool serves_paths; /* every program needs the trap, which then has a tracer if it can */

	/*
	 * If not NULL, and processes outlive a trap that has no tracer, the system calls that these
	 * rules name go to the kernel from then on. Every other trapped call gives ENOSYS.
	 */
	const struct trap_rule *left_to_kernel;

	/* The value of caller.netns for the thread @tid. Both of these may be NULL. */
	uint64_t (*namespace_of)(const struct trap_options *options, pid_t tid);
	/* As client_ops.find_namespace(), for the namespace that our descriptor @fd stands for. */
	int (*admit_namespace)(const struct trap_options *options, const struct caller *who, int fd,
			       uint64_t *netns);

	/* Runs after a call has been taken, and before it is served. May be NULL. */
	void (*before_call)(const struct trap_options *options);

	/* Tells the user why a client cannot be served. Each cause is told once. May be NULL. */
	void (*warn)(const struct trap_options *options, const char *message);
};

/*
 * Runs in the client, before its exec. Chooses the reserved numbers and installs the filter.
 * Returns the listener, or a negative errno. @handover is the socket on which the listener will be
 * sent to the server. Its number is never reserved, since nobody could answer a trapped send yet.
 */
int trap_install(const struct trap_service_type *services, int handover,
		 struct trap_reserved *reserved, struct rdmasim_error *err);

/* Lets every call on @listener through to the kernel, until no process is under the filter. */
void trap_let_all_through(int listener);

/*
 * Runs in the server, and takes @listener whatever the result. The transport ends when the last
 * process under the filter has gone. @options must outlive it.
 */
int trap_serve(int listener, const struct trap_options *options, struct transport **transport,
	       struct rdmasim_error *err);

#endif
