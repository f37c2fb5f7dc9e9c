/* The keys of an entry in a device's `files`. */
#include "hostfile/keys/rows.h"

const struct key key_of_file_content = {
	.name = "a file",
	.type = KEY_TEXT,
	.max = FILE_SIZE_MAX,
	.section = KEYS_FILE,
};

const struct key keys_of_file[] = {
	{
		.name = "text",
		.type = KEY_TEXT,
		.max = FILE_SIZE_MAX,
		.read = loader_read_file_text,
		.help = "The content of the file. A newline is added to it.",
	},
	{
		.name = "raw",
		.type = KEY_TEXT,
		.max = FILE_SIZE_MAX,
		.read = loader_read_file_raw,
		.help = "The exact content of the file, with no newline added.",
	},
	{
		.name = "hex",
		.type = KEY_HEX,
		.max = FILE_SIZE_MAX,
		.read = loader_read_file_hex,
		.help = "The exact content of the file, as pairs of hexadecimal digits.",
	},
	{
		.name = "error",
		.type = KEY_ERRNO,
		.read = loader_read_file_error,
		.help = "The errno, such as EINVAL, that reading the file or listing the directory "
			"gives.",
	},
	{
		.name = "directory",
		.type = KEY_BOOL,
		.read = loader_read_file_directory,
		.help = "Write true to make an empty directory.",
	},
	{
		.name = "newline",
		.type = KEY_BOOL,
		.read = loader_read_file_newline,
		.help = "Write false to keep the file's live value but drop its last newline.",
	},
	{
		.name = "mode",
		.type = KEY_FILE_MODE,
		.read = loader_read_file_mode,
		.help = "The file's read and write permissions, in octal, such as 0644.",
	},
	{ 0 },
};
