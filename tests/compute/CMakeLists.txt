add_library(steno_conformance STATIC
    conformance.c conformance_attention.c conformance_depthwise.c conformance_judge.c conformance_operands.c
    conformance_plans.c conformance_rows.c conformance_select.c reference.c)
target_link_libraries(steno_conformance PUBLIC steno_test_support)
if(STENO_SANITIZE) # these loops would take half of a run's time, and are not what is on trial
    set_source_files_properties(conformance_judge.c conformance_operands.c reference.c
        PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
endif()

steno_add_test(plan test_plan.c)
steno_add_test(conformance_cpu test_conformance_cpu.c)
target_link_libraries(test_conformance_cpu PRIVATE steno_conformance)

add_subdirectory(cpu)
add_subdirectory(vulkan)
