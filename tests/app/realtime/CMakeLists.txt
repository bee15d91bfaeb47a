if(STENO_SERVER)
    steno_add_test(realtime_wire test_wire.c)
endif()
