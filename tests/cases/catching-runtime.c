// Unwinding for catching.cpp. MIR does not keep a function's call-site table, so the test supplies one.
#include <unwind.h>

extern const struct { _Unwind_Ptr begin, end, pad; } call_sites[];
static struct _Unwind_Exception thrown;

_Unwind_Reason_Code catch_all(int version, _Unwind_Action actions, _Unwind_Exception_Class kind,
                              struct _Unwind_Exception *exception, struct _Unwind_Context *context) {
  _Unwind_Ptr call = _Unwind_GetIP(context) - 1;
  for (int i = 0; call_sites[i].pad; i++)
    if (call_sites[i].begin <= call && call < call_sites[i].end) {
      if (actions & _UA_SEARCH_PHASE)
        return _URC_HANDLER_FOUND;
      _Unwind_SetGR(context, __builtin_eh_return_data_regno(0), (_Unwind_Ptr)exception);
      _Unwind_SetGR(context, __builtin_eh_return_data_regno(1), 1);
      _Unwind_SetIP(context, call_sites[i].pad);
      return _URC_INSTALL_CONTEXT;
    }
  return _URC_CONTINUE_UNWIND;
}

int risky(int value) {
  if (value % 3 == 0)
    _Unwind_RaiseException(&thrown);
  return value * 2 + 1;
}

void *__cxa_begin_catch(void *exception) {
  if (exception != &thrown)
    __builtin_trap();
  return exception;
}

void __cxa_end_catch(void) {}
void _ZSt9terminatev(void) { __builtin_trap(); }
