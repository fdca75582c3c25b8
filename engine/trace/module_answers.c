#include "engine/trace/module_answers.h"

static bool ask_binary(Binary *binary, Question question, uint64_t address, Answer *answer)
{
    BinaryFunction symbol;
    switch (question) {
    case ASK_HAS_SYMBOLS:
        return binary_has_symbol_table(binary);
    case ASK_SYMBOL:
        if (!binary_find_function(binary, address, &symbol))
            return false;
        *answer = (Answer){binary_function_label(binary, &symbol), symbol.address};
        return true;
    case ASK_TWINS:
        return binary_find_function(binary, address, &symbol) &&
               (answer->name = binary_function_twins(binary, &symbol)) != NULL;
    case ASK_VARIABLE:
        return (answer->name = binary_find_variable(binary, address, &answer->start)) != NULL;
    case ASK_MEMBER:
        return (answer->name = binary_find_member(binary, address, &answer->start)) != NULL;
    case ASK_FUNCTION_START:
        return binary_unnamed_function_start(binary, address, &answer->start);
    case ASK_IS_RUNTIME:
        return binary_is_runtime_code(binary, address);
    case ASK_FUNCTION_SOURCE:
        if (!binary_function_source(binary, address, &answer->place))
            return false;
        answer->name = answer->place.unit ? answer->place.unit : "";
        return true;
    case ASK_CALL_SOURCE:
    case ASK_INLINED_CALL_SOURCE:
        return binary_call_source(binary, address, question == ASK_INLINED_CALL_SOURCE,
                                  &answer->place);
    case ASK_OWN_SOURCE:
        return binary_own_source(binary, address, &answer->place);
    case ASK_INLINED_NAMES:
        return (answer->name = binary_inlined_functions(binary, address)) != NULL;
    case ASK_IMPORT:
        return (answer->name = binary_imported_callee(binary, address)) != NULL;
    case QUESTION_COUNT:
        break;
    }
    return false;
}

bool module_ask(Module *module, Question question, uint64_t address, Answer *answer)
{
    *answer = (Answer){0};
    const Answer *stored = module ? stored_answer(module->stored, question, address) : NULL;
    if (stored)
        *answer = *stored;
    else if (!module || !module->binary || !ask_binary(module->binary, question, address, answer))
        return false;
    else if (module->keeper)
        stored_names_put(module->keeper, module->stored,
                         (StoredAnswer){question, address, *answer});
    return true;
}

const StringList *module_config_rules(Module *module)
{
    if (!module->sought_rules && module->binary)
        module->has_rules = binary_selection(module->binary, &module->rules);
    module->sought_rules = true;
    if (module->keeper && module->has_rules && !module->stored->has_rules) {
        module->stored->has_rules = true;
        module->stored->rules = string_list_copy(&module->rules);
    }
    if (module->stored && module->stored->has_rules)
        return &module->stored->rules;
    return module->has_rules ? &module->rules : NULL;
}
