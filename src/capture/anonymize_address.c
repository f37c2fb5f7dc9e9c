/* Replacing addresses in binary form. */
#include "capture/inventory.h"
