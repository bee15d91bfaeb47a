"""Live streams on a GPU, and after it has failed."""

import pytest
from gpu_support import BEST_TIER, on_old_lavapipe
from realtime_client import Realtime, check_silence_pattern, of_kind, transcripts
from realtime_support import LAMP, WINDOW, address


@pytest.mark.slow
@on_old_lavapipe
def test_vulkan_hears_speech_after_silence_and_tells_of_its_failure(serve, gpu, nemotron, clip):
    played = gpu("lunar-lake", warm=nemotron)
    server = serve("-m", nemotron, "--device", "vulkan:0", "--max-streams", 4, env=played.env, vulkan=True)
    played.mark()
    for gap, clear in [(15, False), (60, True)]:
        finals = check_silence_pattern(address(server), clip("es-02"), gap, clear)
        assert [final["transcript"] for final in finals] == [LAMP, LAMP]
    played.assert_ran("vulkan:0", BEST_TIER)
    assert server.get("/ready").json()["device"] == "vulkan:0"

    with Realtime(address(server)) as client:
        client.say(clip("en-02")[:40000])
        events = client.until("delta")
        played.inject("lose vkQueueSubmit")
        client.say(clip("en-02")[40000:])
        events += client.commit()
    assert transcripts(events) == [WINDOW]
    assert [event["warning"]["code"] for event in of_kind(events, "warning")] == ["gpu_failed"]
    assert server.get("/ready").json()["device"] == "cpu"
