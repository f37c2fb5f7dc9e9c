/* Answering statx() with what stat() says. */
#ifndef TRANSPORT_STATX_H
#define TRANSPORT_STATX_H

#include <sys/stat.h>

#include "base/base.h"

struct statx statx_from_stat(const struct stat *status);

#endif
