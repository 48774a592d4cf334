def check(candidate):
    waited = requests = 0
    while waited < 600:
        delay = candidate.delay(requests)
        assert delay >= 0.1
        waited += delay
        requests += 1
    return requests
