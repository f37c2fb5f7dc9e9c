"""The stock libibverbs and librdmacm through ctypes, for scripts that handle their descriptors."""

import ctypes
import os
import subprocess
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_void_p

UVERBS, RDMA_CM = "/dev/infiniband/uverbs0", "/dev/infiniband/rdma_cm"
FLAGS = os.O_RDWR | os.O_CLOEXEC
LOCAL_WRITE = 1

libc = ctypes.CDLL(None, use_errno=True)
verbs = ctypes.CDLL("libibverbs.so.1", use_errno=True)
rdmacm = ctypes.CDLL("librdmacm.so.1", use_errno=True)


class Context(ctypes.Structure):
    _fields_ = [("device", c_void_p), ("ops", c_void_p * 32), ("cmd_fd", c_int), ("async_fd", c_int)]


def declare(function, result, *arguments):
    function.restype, function.argtypes = result, arguments
    return function


get_device_list = declare(verbs.ibv_get_device_list, POINTER(c_void_p), c_void_p)
get_device_name = declare(verbs.ibv_get_device_name, c_char_p, c_void_p)
open_device = declare(verbs.ibv_open_device, POINTER(Context), c_void_p)
close_device = declare(verbs.ibv_close_device, c_int, c_void_p)
alloc_pd = declare(verbs.ibv_alloc_pd, c_void_p, c_void_p)
reg_mr = declare(verbs.ibv_reg_mr, c_void_p, c_void_p, c_void_p, c_size_t, c_int)
create_event_channel = declare(rdmacm.rdma_create_event_channel, POINTER(c_int))
create_id = declare(rdmacm.rdma_create_id, c_int, c_void_p, c_void_p, c_void_p, c_int)
get_cm_event = declare(rdmacm.rdma_get_cm_event, c_int, c_void_p, c_void_p)


def context_with_pd():
    context = open_device(get_device_list(None)[0])
    assert context and alloc_pd(context), os.strerror(ctypes.get_errno())
    return context


def wait_for_cm_event(channel):
    """Returns the errno of rdma_get_cm_event(), or 0."""
    return ctypes.get_errno() if get_cm_event(channel, byref(c_void_p())) else 0


def count(kind="pd"):
    """How many resources of programs `rdma resource` shows."""
    return subprocess.check_output(["rdma", "resource", "show", kind], text=True).count(" pid ")


def errno_of(function, *arguments):
    try:
        function(*arguments)
    except OSError as error:
        return error.errno
    return 0
