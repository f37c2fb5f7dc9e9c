/* Showing a host's tree in a directory. */
#ifndef SESSION_DIRECTORY_H
#define SESSION_DIRECTORY_H

#include "session/server.h"
#include "transport/mirror.h"

/*
 * The options with which to keep plain files, as @who sees the tree. @audience must outlive them.
 */
struct mirror_serve_options directory_plain_options(struct audience *audience, struct caller who);

#endif
