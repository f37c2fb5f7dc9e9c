/* Making a traced client copy a descriptor to a reserved number, with F_DUPFD. */
#ifndef TRANSPORT_TRAP_COPYING_H
#define TRANSPORT_TRAP_COPYING_H

#include "transport/trap/inject.h"
#include "transport/trap/tracee.h"

/* Returns the client's descriptor to copy from. Our file first gets its lowest free number. */
int copying_prepare(struct injection *injection);

/* The tracee must be held. Returns the copy's number or a negative errno. */
int copying_finish(struct injection *injection, struct tracee *tracee, int source);

#endif
