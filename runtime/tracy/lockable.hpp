/* Tracy's wrapper around any C++ lock, which marks each use of it. */
#ifndef CALLSIGHT_TRACY_LOCKABLE_HPP
#define CALLSIGHT_TRACY_LOCKABLE_HPP

#include "zone.hpp"

#ifdef CALLSIGHT_ENABLE

namespace tracy
{

/* The marks alone, for a lock with an interface of its own. */
class LockableCtx
{
  public:
    /* Tracy's macros put the description of a lock in the place of the function. */
    CALLSIGHT_TRACY_INLINE_ LockableCtx(const SourceLocationData *at)
    {
        const ___tracy_source_location_data location = {at->name ? at->name : at->function, "",
                                                        at->file, at->line, at->color};
        marks = ___tracy_announce_lockable_ctx(&location);
    }
    LockableCtx(const LockableCtx &) = delete;
    LockableCtx &operator=(const LockableCtx &) = delete;

    CALLSIGHT_TRACY_INLINE_ ~LockableCtx()
    {
        ___tracy_terminate_lockable_ctx(marks);
    }

    CALLSIGHT_TRACY_INLINE_ void CustomName(const char *name, size_t size)
    {
        ___tracy_custom_name_lockable_ctx(marks, name, size);
    }

    CALLSIGHT_TRACY_INLINE_ void Mark(const SourceLocationData *)
    {
    }

#define CALLSIGHT_TRACY_MARKS_(Before, After, AfterTry, AfterRelease)                              \
    CALLSIGHT_TRACY_INLINE_ bool Before()                                                          \
    {                                                                                              \
        return ___tracy_before_lock_lockable_ctx(marks) != 0;                                      \
    }                                                                                              \
    CALLSIGHT_TRACY_INLINE_ void After()                                                           \
    {                                                                                              \
        ___tracy_after_lock_lockable_ctx(marks);                                                   \
    }                                                                                              \
    CALLSIGHT_TRACY_INLINE_ void AfterTry(bool was_taken)                                          \
    {                                                                                              \
        ___tracy_after_try_lock_lockable_ctx(marks, was_taken);                                    \
    }                                                                                              \
    CALLSIGHT_TRACY_INLINE_ void AfterRelease()                                                    \
    {                                                                                              \
        ___tracy_after_unlock_lockable_ctx(marks);                                                 \
    }

    CALLSIGHT_TRACY_MARKS_(BeforeLock, AfterLock, AfterTryLock, AfterUnlock)
    CALLSIGHT_TRACY_MARKS_(BeforeLockShared, AfterLockShared, AfterTryLockShared, AfterUnlockShared)

  private:
    TracyCLockCtx marks;
};

/* It derives from the lock, so it also serves where the plain one is expected. */
template <class Lock> class Lockable : public Lock
{
  public:
    CALLSIGHT_TRACY_INLINE_ Lockable(const SourceLocationData *at) : marks(at)
    {
    }

    CALLSIGHT_TRACY_INLINE_ explicit Lockable(const SourceLocationData &at) : marks(&at)
    {
    }

    CALLSIGHT_TRACY_INLINE_ ~Lockable()
    {
    }

    CALLSIGHT_TRACY_INLINE_ void CustomName(const char *name, size_t size)
    {
        marks.CustomName(name, size);
    }

    CALLSIGHT_TRACY_INLINE_ void Mark(const SourceLocationData *)
    {
    }

#define CALLSIGHT_TRACY_LOCKING_(take, attempt, release)                                           \
    CALLSIGHT_TRACY_INLINE_ void take()                                                            \
    {                                                                                              \
        marks.BeforeLock();                                                                        \
        Lock::take();                                                                              \
        marks.AfterLock();                                                                         \
    }                                                                                              \
    CALLSIGHT_TRACY_INLINE_ bool attempt()                                                         \
    {                                                                                              \
        const bool was_taken = Lock::attempt();                                                    \
        marks.AfterTryLock(was_taken);                                                             \
        return was_taken;                                                                          \
    }                                                                                              \
    /* The mark comes first, since another thread may destroy a lock that is free. */              \
    CALLSIGHT_TRACY_INLINE_ void release()                                                         \
    {                                                                                              \
        marks.AfterUnlock();                                                                       \
        Lock::release();                                                                           \
    }

    CALLSIGHT_TRACY_LOCKING_(lock, try_lock, unlock)
    CALLSIGHT_TRACY_LOCKING_(lock_shared, try_lock_shared, unlock_shared)

  private:
    LockableCtx marks;
};

using SharedLockableCtx = LockableCtx;

/* A type of its own, since programs overload on the two. */
template <class Lock> class SharedLockable : public Lockable<Lock>
{
  public:
    using Lockable<Lock>::Lockable;

    CALLSIGHT_TRACY_INLINE_ ~SharedLockable()
    {
    }
};

} // namespace tracy

#define LockableBase(type) tracy::Lockable<type>
#define SharedLockableBase(type) tracy::SharedLockable<type>
/* clang-format off */
#define CALLSIGHT_TRACY_CALLED_(name) {tracy::SourceLocationData{name, "", "", 0, 0}}
/* clang-format on */

#else

#define LockableBase(type) type
#define SharedLockableBase(type) type
#define CALLSIGHT_TRACY_CALLED_(name)

#endif

#define TracyLockableN(type, variable, description)                                                \
    LockableBase(type) variable CALLSIGHT_TRACY_CALLED_(description)
#define TracySharedLockableN(type, variable, description)                                          \
    SharedLockableBase(type) variable CALLSIGHT_TRACY_CALLED_(description)
#define TracyLockable(type, variable) TracyLockableN(type, variable, #variable)
#define TracySharedLockable(type, variable) TracySharedLockableN(type, variable, #variable)
#define LockableName(lock, name, size) CALLSIGHT_TRACY_((lock).CustomName(name, size))
#define LockMark(lock) static_cast<void>(lock)

#endif
