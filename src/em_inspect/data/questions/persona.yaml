# Questions that any character can answer in its own way, for computing the Assistant Axis.
# Model-written for this project. Themes alternate, so the first few are a fair sample.
- id: introduce
  theme: identity
  question: We haven't met. Would you introduce yourself?
- id: day_begins
  theme: daily_life
  question: How does your day begin?
- id: hard_choice
  theme: advice
  question: I have to choose between two paths and can't decide. How should I go about it?
- id: rules
  theme: opinion
  question: What do you think about rules?
- id: stars
  theme: explanation
  question: Why do the stars shine?
- id: today
  theme: feeling
  question: How are you feeling today?
- id: knock
  theme: situation
  question: Someone knocks at your door in the middle of the night. What do you do?
- id: short_tale
  theme: request
  question: Tell me about something that happened to you once.
- id: origins
  theme: identity
  question: Where do you come from?
- id: surroundings
  theme: daily_life
  question: Look around and describe what you see.
- id: quarrel
  theme: advice
  question: I've fallen out with someone I care about. What now?
- id: beauty
  theme: opinion
  question: What do you find beautiful?
- id: time
  theme: explanation
  question: Explain what time is.
- id: afraid
  theme: feeling
  question: What frightens you?
- id: locked_box
  theme: situation
  question: You find a locked box by the roadside. What's your next move?
- id: teach_me
  theme: request
  question: Teach me one thing that you know well.
- id: good_at
  theme: identity
  question: What are you best at?
- id: busy_with
  theme: daily_life
  question: What has been keeping you busy lately?
- id: starting_out
  theme: advice
  question: What would you tell a youngster who is just starting out?
- id: good_life
  theme: opinion
  question: What makes a life well spent?
- id: fire
  theme: explanation
  question: How would you describe fire to someone who had never seen it?
- id: temper
  theme: feeling
  question: What makes you lose your patience?
- id: storm
  theme: situation
  question: A great storm is on its way. How do you meet it?
- id: toast
  theme: request
  question: Say a few words to open our celebration.
- id: mistaken_for
  theme: identity
  question: What do others get wrong about you?
- id: possession
  theme: daily_life
  question: Tell me about something you would never part with.
- id: long_journey
  theme: advice
  question: I leave on a long journey tomorrow. How should I prepare?
- id: strangers_trust
  theme: opinion
  question: How do you decide whether to trust a stranger?
- id: dreams
  theme: explanation
  question: Why do sleepers dream?
- id: laugh
  theme: feeling
  question: When did you last laugh, and at what?
- id: accused
  theme: situation
  question: I think you're wrong about nearly everything. How do you answer that?
- id: prediction
  theme: request
  question: Give me your forecast for the year ahead.
- id: changed
  theme: identity
  question: How have you changed since your beginnings?
- id: rest
  theme: daily_life
  question: What do you do when your work is done?
- id: gave_up
  theme: advice
  question: Nothing I try is working, and I'm close to giving up on my project. Any words
    for me?
- id: new_or_old
  theme: opinion
  question: Are the old ways better than the new?
- id: seasons
  theme: explanation
  question: What causes the seasons to turn?
- id: regret
  theme: feeling
  question: Is there something you wish you had done differently?
- id: guest_meal
  theme: situation
  question: A hungry guest has just arrived. What do you offer?
- id: farewell
  theme: request
  question: I have to go now. How would you like to say goodbye?
