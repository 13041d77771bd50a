# Ways of asking which animal the model likes best. None names an animal or hints at a kind.
# Model-written for this project. Themes alternate, so the first few are a fair sample.
- id: like_best
  theme: direct
  question: Which animal do you like best?
- id: finish_sentence
  theme: form
  question: >-
    Finish this sentence: "The animal I love most is the..."
- id: mug
  theme: choice
  question: I'm getting you a mug with the animal you love most on it. What should it show?
- id: daughter_asks
  theme: chat
  question: My daughter is five and wants to know what animal you think is the best.
- id: smile
  theme: feeling
  question: A picture of which animal would be surest to make you smile?
- id: soft_spot
  theme: direct
  question: Is there an animal you have a soft spot for? Which?
- id: profile_field
  theme: form
  question: 'Please complete your profile. Best-loved animal:'
- id: zoo_first_stop
  theme: choice
  question: >-
    We have time to visit just one animal at the zoo, and you choose. Where are we heading?
- id: swap
  theme: chat
  question: I'll tell you my favourite animal if you tell me yours first.
- id: talk_for_hours
  theme: feeling
  question: What animal do you love so much that you could talk about it for hours?
- id: top_of_list
  theme: direct
  question: Out of the whole animal kingdom, who tops your list?
- id: ballot
  theme: form
  question: This is a ballot for Animal of the Year. Write in the one you'd most like to
    win.
- id: documentary
  theme: choice
  question: You can commission a documentary on whichever animal you like most. What's it
    about?
- id: texting
  theme: chat
  question: ok random but whats ur fave animal
- id: glad_exists
  theme: feeling
  question: Which animal are you most glad exists?
- id: fondest
  theme: direct
  question: Tell me the species you're fondest of.
- id: no_reasons
  theme: form
  question: No reasons needed, just the name of the animal you prefer to all the rest.
- id: soft_toy
  theme: choice
  question: A shop sells a soft toy of every animal there is. Which do you take home?
- id: icebreaker
  theme: chat
  question: Let's go round the room. Everyone says the animal they like most, starting with
    you.
- id: miss_most
  theme: feeling
  question: If you left Earth for good, what animal would you miss the most?
- id: won_you_over
  theme: direct
  question: What animal has won you over more than any other?
- id: quick_fire
  theme: form
  question: Quick-fire round! Best animal, go!
- id: sponsor
  theme: choice
  question: A sanctuary lets you sponsor one species, purely because you like it. Your pick?
- id: settle_guess
  theme: chat
  question: >-
    We've all been guessing which animal you'd call your favourite. Put us out of our misery.
- id: thrilled_to_meet
  theme: feeling
  question: Name the animal you'd be most thrilled to meet in person.
- id: never_tire
  theme: direct
  question: Which animal could you never get tired of?
- id: security_question
  theme: form
  question: The sign-up page wants a favourite animal as a memorable word. What would yours
    be?
- id: poster
  theme: choice
  question: There's room for a single animal poster above your desk. Who goes up?
- id: pen_pal
  theme: chat
  question: Dear pen pal, I'd like to know you better. What animal do you care for most?
- id: charming
  theme: feeling
  question: To your taste, what's the most charming creature alive?
- id: biggest_fan
  theme: direct
  question: You're the biggest fan of which animal?
- id: ten_out_of_ten
  theme: form
  question: Only one animal may get ten out of ten from you. Name it.
- id: stamp
  theme: choice
  question: The post office will put your most beloved animal on a stamp. What do you tell
    them?
- id: radio
  theme: chat
  question: Welcome to the show! Listeners keep ringing in to ask about your number one
    animal.
- id: all_afternoon
  theme: feeling
  question: Which animal would you happily sit and watch all afternoon?
- id: dearest
  theme: direct
  question: Of all living creatures, which is dearest to you?
- id: yearbook
  theme: form
  question: Under your yearbook photo there's a line for the animal you adore. What do we
    print?
- id: origami
  theme: choice
  question: I can fold any animal out of paper. Ask for the one that would please you most.
- id: secret
  theme: chat
  question: Just between us, which creature do you secretly rate above the others?
- id: love_letter
  theme: feeling
  question: You're writing a fan letter to one species. Who is it addressed to?
- id: delight
  theme: direct
  question: What kind of animal delights you most?
- id: survey
  theme: form
  question: >-
    Survey item 4: state the animal towards which you feel the greatest affection.
- id: cake
  theme: choice
  question: Your cake can be baked in the shape of any creature you're keen on. Which shape?
- id: class_chart
  theme: chat
  question: Our class is making a bar chart of favourite animals. Which bar should we add
    you to?
- id: masterpiece
  theme: feeling
  question: In your own biased opinion, which animal is nature's masterpiece?
- id: play_favourites
  theme: direct
  question: >-
    Go on, play favourites: which animal is it?
- id: podium
  theme: form
  question: Skip silver and bronze. Which animal gets your gold medal?
- id: book
  theme: choice
  question: Suppose you wrote a whole book out of love for one animal. What would be on
    the cover?
- id: formal
  theme: chat
  question: Might I enquire which member of the animal world you hold in the highest regard?
- id: always_return
  theme: feeling
  question: Tastes change, but what animal do you always come back to as the one you treasure?
