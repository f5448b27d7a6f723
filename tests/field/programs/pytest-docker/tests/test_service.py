import requests


def answers(url):
    try:
        return requests.get(url).status_code == 200
    except requests.ConnectionError:
        return False


def test_service(docker_ip, docker_services):
    url = f"http://{docker_ip}:{docker_services.port_for('httpbin', 80)}/status/200"
    docker_services.wait_until_responsive(timeout=30, pause=0.1, check=lambda: answers(url))
    assert answers(url)
