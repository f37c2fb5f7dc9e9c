/* The descriptors, and the limit on them, that this process has from its caller. */
#ifndef CLI_INHERITED_H
#define CLI_INHERITED_H

/*
 * If a standard descriptor were left closed, one of rdmasim's own descriptors would get its number,
 * and messages would be written into that. So this puts one there that fails as a closed one does.
 * A command still finds the descriptor closed.
 */
void inherited_fill_standard(void);

/* Closes @fd. A standard descriptor's number stays taken. */
void inherited_close(int fd);

/* Closes the pipes, sockets and terminals that the caller opened, but for standard error. */
void inherited_close_others(void);

/* A server needs several descriptors for each command, and one for each netlink socket. */
void inherited_raise_limit(void);

#endif
