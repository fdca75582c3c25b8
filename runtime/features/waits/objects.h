/* Words for what a call has waited on. They are found after the wait, under a guard. */
#ifndef CALLSIGHT_FEATURES_WAITS_OBJECTS_H
#define CALLSIGHT_FEATURES_WAITS_OBJECTS_H

#include "../../os/imports.h"
#include "holds.h"

#ifdef MACHINE_HAS_IMPORTS

#include <arpa/inet.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

/* What a call's first argument, or its result, says of the wait. */
enum wait_object {
    OBJECT_NONE,
    OBJECT_DESCRIPTOR,
    OBJECT_STREAM,
    OBJECT_TEXT,
    OBJECT_POLLED, /* a list of descriptors, and its length */
    OBJECT_THREAD,
    OBJECT_PROCESS,
    OBJECT_VARIABLE, /* a condition, a semaphore or a barrier, which the reader names */
    OBJECT_LOCK
};

union socket_address {
    struct sockaddr any;
    struct sockaddr_in four;
    struct sockaddr_in6 six;
    struct sockaddr_un local;
    char terminated[sizeof(struct sockaddr_un) + 1];
};

/* `call` is getpeername or getsockname. False if that end has no address. */
INTERNAL bool describe_socket_end(struct text *text, int fd, long call)
{
    union socket_address address;
    socklen_t size = sizeof address.local;
    char host[INET6_ADDRSTRLEN];
    bool is_six;
    memset(&address, 0, sizeof address);
    if (syscall(call, fd, &address, &size) != 0)
        return false;
    is_six = address.any.sa_family == AF_INET6;
    if (address.any.sa_family == AF_UNIX && address.local.sun_path[0]) {
        text_add(text, "socket ");
        text_add(text, address.local.sun_path);
        return true;
    }
    if (!inet_ntop(address.any.sa_family,
                   is_six ? (void *)&address.six.sin6_addr : (void *)&address.four.sin_addr, host,
                   sizeof host))
        return false;
    text_add(text, is_six ? "socket [" : "socket ");
    text_add(text, host);
    text_add(text, is_six ? "]:" : ":");
    text_add_number(text, ntohs(address.four.sin_port));
    return true;
}

INTERNAL void describe_descriptor(struct text *text, int fd)
{
    char link[48], target[OBJECT_TEXT_MOST];
    struct text path = text_in(link, sizeof link);
    bool may_ask = fd >= 0 && !sandbox_has_unseen_filter();
    long length;
    if (fd < 0)
        return;
    errno = 0;
    /* A socket answers faster than /proc. */
    if (may_ask && (describe_socket_end(text, fd, SYS_getpeername) ||
                    (errno != ENOTSOCK && describe_socket_end(text, fd, SYS_getsockname))))
        return;
    text_add(&path, "/proc/self/fd/");
    text_add_number(&path, (uint64_t)fd);
    length = may_ask ? syscall(SYS_readlinkat, AT_FDCWD, link, target, sizeof target - 1) : -1;
    if (length <= 0) {
        text_add(text, "descriptor ");
        text_add_number(text, (uint64_t)fd);
        return;
    }
    target[length] = '\0';
    text_add(text, target);
}

/* The descriptor that ended the wait, or else the only one. */
INTERNAL void describe_polled(struct text *text, const struct pollfd *polled, size_t count)
{
    size_t i = 0;
    while (i < count && count > 1 && !polled[i].revents)
        i++;
    if (i < count)
        describe_descriptor(text, polled[i].fd);
}

/* Takes the lock. */
INTERNAL void describe_thread(struct text *text, pthread_t self)
{
    const struct thread *thread;
    lock();
    for (thread = IMAGE->threads; thread && thread->self != self;)
        thread = thread->next;
    if (thread) {
        text_add(text, "thread ");
        text_add_number(text, thread->tid);
    }
    unlock();
}

/* A call that has failed may have been given a bad pointer, so none of its memory is read. */
INTERNAL void describe_object(struct text *text, enum wait_object kind, uintptr_t object,
                              uintptr_t length, long result)
{
    if (kind == OBJECT_DESCRIPTOR) {
        describe_descriptor(text, (int)object);
    } else if (kind == OBJECT_STREAM && object) {
        describe_descriptor(text, fileno_unlocked((FILE *)object));
    } else if (kind == OBJECT_TEXT && object && (int)result != -1) {
        text_add(text, (const char *)object);
    } else if (kind == OBJECT_POLLED && (int)result >= 0) {
        describe_polled(text, (const struct pollfd *)object, length);
    } else if (kind == OBJECT_THREAD) {
        describe_thread(text, (pthread_t)object);
    } else if (kind == OBJECT_PROCESS && (int)result > 0) {
        text_add(text, "process ");
        text_add_number(text, (uint64_t)(int)result);
    }
}

#endif

#endif
