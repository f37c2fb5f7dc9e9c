/* A client's network namespace. A namespace is known by its inode number, which is never 0. */
#ifndef TRANSPORT_TRAP_NETWORK_H
#define TRANSPORT_TRAP_NETWORK_H

#include "iface/call.h"

/* The namespace of the thread @tid, or 0 if /proc does not tell. */
uint64_t network_of(pid_t tid);

/* Each returns a descriptor for a namespace, or the errno that the kernel would give the thread. */
int network_open_of(pid_t tid);
int network_open_named(pid_t tid, enum namespace_key key, int number);

/* Whether the thread's namespace has an interface called @name. */
bool network_has_interface(pid_t tid, const char *name);

/*
 * Makes the socket that the thread @tid would get from socket(): in its namespace @network, and
 * with no capability that the thread lacks. Returns it, or a negative errno.
 */
int network_open_socket(pid_t tid, uint64_t network, int domain, int type, int protocol);

/*
 * Returns a witness of the namespace that our descriptor @network_fd stands for, or a negative
 * errno. A witness is a descriptor that does not keep the namespace alive.
 */
int network_open_witness(int network_fd);

bool network_has_ended(int witness);

/* As network_has_interface(), for the namespace of @witness. */
bool network_witness_has_interface(int witness, const char *name);

#endif
