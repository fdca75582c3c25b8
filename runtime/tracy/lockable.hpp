/* Tracy's wrapper around any C++ lock, which marks each use of it. */
#ifndef CALLSIGHT_TRACY_LOCKABLE_HPP
#define CALLSIGHT_TRACY_LOCKABLE_HPP

#include "locks.h"

#ifdef CALLSIGHT_ENABLE

namespace tracy
{

/* It derives from the lock, so it also serves where the plain one is expected. */
template <class Lock> class CallsightLockable : public Lock
{
  public:
    CALLSIGHT_TRACY_INLINE_ explicit CallsightLockable(const char *name)
    {
        const ___tracy_source_location_data location = {name, "", "", 0, 0};
        marks = ___tracy_announce_lockable_ctx(&location);
    }
    CallsightLockable(const CallsightLockable &) = delete;
    CallsightLockable &operator=(const CallsightLockable &) = delete;

    CALLSIGHT_TRACY_INLINE_ ~CallsightLockable()
    {
        ___tracy_terminate_lockable_ctx(marks);
    }

    CALLSIGHT_TRACY_INLINE_ void CustomName(const char *name, size_t size)
    {
        ___tracy_custom_name_lockable_ctx(marks, name, size);
    }

#define CALLSIGHT_TRACY_LOCKING_(take, attempt, release)                                           \
    CALLSIGHT_TRACY_INLINE_ void take()                                                            \
    {                                                                                              \
        ___tracy_before_lock_lockable_ctx(marks);                                                  \
        Lock::take();                                                                              \
        ___tracy_after_lock_lockable_ctx(marks);                                                   \
    }                                                                                              \
    CALLSIGHT_TRACY_INLINE_ bool attempt()                                                         \
    {                                                                                              \
        const bool was_taken = Lock::attempt();                                                    \
        ___tracy_after_try_lock_lockable_ctx(marks, was_taken);                                    \
        return was_taken;                                                                          \
    }                                                                                              \
    /* The mark comes first, since another thread may destroy a lock that is free. */              \
    CALLSIGHT_TRACY_INLINE_ void release()                                                         \
    {                                                                                              \
        ___tracy_after_unlock_lockable_ctx(marks);                                                 \
        Lock::release();                                                                           \
    }

    CALLSIGHT_TRACY_LOCKING_(lock, try_lock, unlock)
    CALLSIGHT_TRACY_LOCKING_(lock_shared, try_lock_shared, unlock_shared)

  private:
    TracyCLockCtx marks;
};

} // namespace tracy

#define LockableBase(type) tracy::CallsightLockable<type>
#define TracyLockableN(type, variable, description)                                                \
    LockableBase(type) variable                                                                    \
    {                                                                                              \
        description                                                                                \
    }
#define LockableName(lock, name, size) (lock).CustomName(name, size)

#else

#define LockableBase(type) type
#define TracyLockableN(type, variable, description) type variable
#define LockableName(lock, name, size)

#endif

#define TracyLockable(type, variable) TracyLockableN(type, variable, #variable)
#define TracySharedLockable(type, variable) TracyLockable(type, variable)
#define TracySharedLockableN(type, variable, description)                                          \
    TracyLockableN(type, variable, description)
#define SharedLockableBase(type) LockableBase(type)
#define LockMark(lock) static_cast<void>(lock)

#endif
