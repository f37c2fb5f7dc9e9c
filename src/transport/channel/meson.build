library_sources += files(
  'address.c',
  'channel.c',
  'message.c',
  'room.c',
)
