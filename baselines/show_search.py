"""Draw how a latch network's state spreads from the goal: python baselines/show_search.py"""

from gridnav_baselines.search_picture import show_search

if __name__ == "__main__":
    show_search()
