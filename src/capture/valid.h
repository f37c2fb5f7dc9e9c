/* Checks on the form of a name or of a file's content. */
#ifndef CAPTURE_VALID_H
#define CAPTURE_VALID_H

#include "base/base.h"

#define DECIMAL_DIGITS "0123456789"

/* Whether @data is UTF-8 with no control character other than tab and newline. */
bool valid_text(const char *data, size_t len);

/* Whether @name is such text, and can also be one step of a path. */
bool valid_file_name(const char *name);

/* Whether @name is a PCI address as the kernel writes it, such as 0000:81:00.0. */
bool valid_pci_address(const char *name, size_t len);

#endif
