from leadline.kernel.state.records import RetryState


def test_the_retry_state_keeps_its_stored_keys():
    stored = {
        "frustration": 2,
        "satisfaction": 0.5,
        "failedReviews": 1,
        "world": "0123abcd",
        "failedCalls": {"4567cdef": 3},
        "familyFailures": {"shell make": 2},
        "troubled": ["shell make"],
    }
    assert RetryState.model_validate(stored).to_json() == stored
